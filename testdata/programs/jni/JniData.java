// Fields, strings, arrays, references and direct buffers as C code sees them.
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;

public class JniData {
    static class Base {
        static boolean sz; static byte sb = 1; static char sc = 2; static short ss = 3; static int si = 4;
        static long sj = 5; static float sf = 6; static double sd = 7; static Object so = "static";
        private boolean z; byte b = 127; char c = 0xffff; short s = -1; int i = 10;
        long j = 1L << 40; float f = 0.5f; double d = -0.25; Object o = "instance";
    }

    static class Derived extends Base {}

    static native void bumpFields(Object object);
    static native void findField(Class<?> type, String name, String descriptor, boolean isStatic);
    static native Field reflect(Field field);
    static native String dump(String text);
    static native String copy(String text, int way);
    static native String part(String text, int start, int count, boolean utf);
    static native Object[] everyArray();
    static native void release(int[] array, int mode);
    static native int sum(int[] array, int start, int count);
    static native Object[] fill(int length, Class<?> type, Object initial);
    static native Object swap(Object[] array, int index, Object value);
    static native void copyCritically(byte[] from, byte[] to);
    static native void keep(Object strong, Object weak);
    static native Object kept(boolean weak);
    static native String kinds();
    static native String churn(int count);
    static native ByteBuffer wrap();
    static native long capacity(Object buffer);
    static native int firstByte(Object buffer);
    static native int monitor(Object object, boolean enter);
    static native Module module(Class<?> type);
    static native Class<?> define(String name, ClassLoader loader, byte[] bytes);

    static void show(Callable<?> action) {
        try {
            Object result = action.call();
            System.out.println(result instanceof Object[] array ? Arrays.deepToString(array) : result);
        } catch (Throwable t) {
            System.out.println(t);
        }
    }

    public static void main(String[] args) throws Exception {
        System.load(System.getProperty("java.class.path") + "/libJniData.so");
        Base x = new Derived();
        bumpFields(x);
        show(() -> Arrays.asList(x.z, x.b, (int) x.c, x.s, x.i, x.j, x.f, x.d, x.o));
        show(() -> Arrays.asList(Base.sz, Base.sb, (int) Base.sc, Base.ss, Base.si, Base.sj, Base.sf, Base.sd, Base.so));
        show(() -> { findField(Derived.class, "si", "I", false); return "found"; });
        show(() -> { findField(Derived.class, "i", "I", true); return "found"; });
        show(() -> { findField(Derived.class, "i", "J", false); return "found"; });
        show(() -> reflect(Base.class.getDeclaredField("j")));

        for (String text : new String[] {"", "plain", "a\0\u00e9", "\u20ac\ud83d\ude00\ud800"}) {
            System.out.println(dump(text) + " " + (text.equals(copy(text, 0)) & text.equals(copy(text, 1)) & text.equals(copy(text, 2))));
        }
        for (int[] range : new int[][] {{1, 2}, {4, 0}, {3, 2}, {-1, 1}, {1, -1}, {1, Integer.MAX_VALUE}}) {
            show(() -> part("\u20acbc\u00e9", range[0], range[1], false) + "|" + part("abcd", range[0], range[1], true));
            show(() -> sum(new int[] {1, 2, 3, 4}, range[0], range[1]));
        }

        show(() -> everyArray());
        for (int mode = 0; mode < 3; mode++) {
            int[] array = {0};
            release(array, mode);
            System.out.println("mode " + mode + ": " + array[0]);
        }
        show(() -> fill(2, String.class, "x"));
        show(() -> fill(1, int[].class, null).getClass());
        show(() -> fill(-1, String.class, null));
        show(() -> swap(new String[] {"old"}, 0, "new"));
        show(() -> swap(new String[1], 1, null));
        show(() -> swap(new String[1], 0, 1));
        show(() -> swap(new String[2][1], 1, "s"));

        Thread collector = new Thread(() -> { for (int i = 0; i < 10; i++) System.gc(); });
        collector.start();
        boolean intact = true;
        do {
            byte[] from = new byte[5000], to = new byte[5000];
            Arrays.fill(from, (byte) 7);
            copyCritically(from, to);
            intact &= Arrays.equals(from, to);
        } while (collector.isAlive());
        System.out.println("critical " + intact);

        Object[] holder = {new StringBuilder("weak")};
        keep(new StringBuilder("strong"), holder[0]);
        System.gc();
        show(() -> kept(false) + " " + kept(true) + " " + kinds());
        holder[0] = null;
        System.gc();
        show(() -> kept(false) + " " + kept(true));
        show(() -> churn(20_000));

        ByteBuffer buffer = wrap().put(1, (byte) 'X');
        show(() -> buffer.isDirect() + " " + (char) buffer.get(0) + capacity(buffer) + (char) firstByte(buffer.position(1).slice()));
        show(() -> capacity(ByteBuffer.allocateDirect(16).asIntBuffer()) + " " + capacity(ByteBuffer.allocate(1)) + " "
                + capacity("x") + " " + capacity(null) + " " + firstByte(ByteBuffer.allocate(1)));

        show(() -> monitor(x, true) + " " + Thread.holdsLock(x) + " " + monitor(x, false) + " " + Thread.holdsLock(x));
        show(() -> monitor(x, false));
        show(() -> monitor(null, true));
        show(() -> module(String[].class) + " " + module(JniData.class).isNamed());

        byte[] bytes = JniData.class.getResourceAsStream("JniData$Base.class").readAllBytes();
        ClassLoader loader = new ClassLoader(null) {};
        show(() -> define("JniData$Base", loader, bytes).getClassLoader() == loader);
        show(() -> define(null, new ClassLoader(null) {}, bytes));
        show(() -> define("Broken", loader, Arrays.copyOf(bytes, 20)));
    }
}
