// Calls between Java and C in both directions: every type, arguments on the stack, names, registration, exceptions.
import java.lang.reflect.Method;
import java.util.concurrent.Callable;

public class JniCalls {
    interface Named {
        default String name() { return "default"; }
    }

    static class Base implements Named {
        public String toString() { return "base"; }
    }

    static class Derived extends Base {
        final String made;
        Derived(float f, String s, long j) { made = f + s + j; }
        public String toString() { return "derived " + made; }
    }

    static abstract class Abstract {}

    static class Inner$Most {
        static native int über_all();
    }

    static native String spread(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o,
            float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, byte b2, Object o2);
    static native boolean wideTrue();
    static native byte negateByte(byte b);
    static native char nextChar(char c);
    static native short negateShort(short s);
    static native float halve(float f);
    static native double halve(double d);
    static native int halve(int[] a, String s);
    synchronized native boolean holdsOwnLock();
    static native String callBack(int form);
    native String everyResult();
    static native String dispatch(Object derived);
    static native Object construct(int form);
    static native Object allocate(Class<?> type);
    static native void findMethod(Class<?> type, String name, String descriptor, boolean isStatic);
    static native Class<?> findClass(String name);
    static native Object reflect(Method method);
    static native int registered();
    static native int register(String name, int result);
    static native void unregister();
    static native void absent(int[] a);
    static native int recurse(int depth);
    static native void throwNew(Class<?> type, String message);
    static native Throwable catchInC();
    static native void cleanUpWhilePending(Object lock, String text, int[] numbers);
    static native boolean keepsErrno();

    static String gather(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o,
            float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, byte b2, Object o2) {
        System.gc();
        return java.util.Arrays.asList(z, b, (int) c, s, i, j, f, d, o, f2, d2, f3, d3, f4, d4, f5, d5, b2, o2).toString();
    }

    boolean z() { return true; }
    byte b() { return -2; }
    char c() { return 0xfffe; }
    short s() { return -4; }
    int i() { return -5; }
    long j() { return -6L << 40; }
    float f() { return 7.5f; }
    double d() { return -8.25; }
    static int down(int depth) { return depth == 0 ? 0 : 1 + recurse(depth - 1); }
    static void fail() { throw new IllegalStateException("from Java"); }

    static void show(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (Throwable t) {
            System.out.println(t);
        }
    }

    static void attempt(Runnable action) {
        show(() -> { action.run(); return "ok"; });
    }

    public static void main(String[] args) throws Exception {
        System.load(System.getProperty("java.class.path") + "/libJniCalls.so");
        show(() -> spread(true, (byte) -1, '\uffff', (short) -3, -4, -5L << 33, 1.5f, 2.5, "o", 3, 4, 5, 6, 7, 8, 9, 10,
                (byte) -11, null));
        show(() -> wideTrue() + " " + negateByte((byte) -128) + " " + (int) nextChar('\uffff') + " " + negateShort((short) 9));
        show(() -> halve(3f) + " " + halve(5d) + " " + halve(new int[8], "") + " " + Inner$Most.über_all());
        show(() -> new JniCalls().holdsOwnLock());
        for (int form = 0; form < 3; form++) {
            System.out.println(callBack(form) + " " + construct(form));
        }
        show(() -> new JniCalls().everyResult());
        show(() -> dispatch(new Derived(1, "-", 2)));
        for (Class<?> type : new Class<?>[] {Derived.class, Abstract.class, Named.class, int[].class, Class.class}) {
            show(() -> allocate(type));
        }
        attempt(() -> findMethod(Derived.class, "name", "()Ljava/lang/String;", false));
        attempt(() -> findMethod(Derived.class, "<init>", "()V", false));
        attempt(() -> findMethod(Derived.class, "toString", "()Ljava/lang/String;", true));
        attempt(() -> findMethod(Derived.class, "never".concat("Seen"), "()V", false));
        for (String name : "JniCalls$Base [[I [LJniCalls; Ljava/lang/String; java.lang.String no/Such int".split(" ")) {
            show(() -> findClass(name));
        }
        show(() -> reflect(Base.class.getMethod("name")));

        show(() -> registered());
        show(() -> register("registered", 1) + " " + registered());
        show(() -> register("registered", 2) + " " + registered());
        show(() -> register("i", 1));
        show(() -> register("unknown", 1));
        unregister();
        show(() -> registered());
        show(() -> halve(1f));
        attempt(() -> absent(null));

        show(() -> recurse(40));
        show(() -> recurse(Integer.MAX_VALUE));
        attempt(() -> throwNew(ArithmeticException.class, "from C"));
        attempt(() -> throwNew(java.io.IOException.class, null));
        attempt(() -> throwNew(java.util.EmptyStackException.class, "no such constructor"));
        Throwable caught = catchInC();
        System.out.println(caught + " " + caught.getStackTrace()[1]);
        int[] numbers = {1};
        attempt(() -> cleanUpWhilePending(numbers, "text", numbers));
        System.out.println(numbers[0] + " " + Thread.holdsLock(numbers) + " " + keepsErrno());
    }
}
