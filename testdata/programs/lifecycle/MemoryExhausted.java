// An OutOfMemoryError can be caught and survived, any number of times and in any thread (JVMS 2.5.3, 6.3).
import java.lang.ref.SoftReference;

public class MemoryExhausted {
    static Object[] chain;

    static OutOfMemoryError fill() {
        try { while (true) chain = new Object[] {chain, new byte[20_000]}; } catch (OutOfMemoryError e) { chain = null; return e; }
    }

    public static void main(String[] args) throws Exception {
        SoftReference<byte[]> soft = new SoftReference<>(new byte[1 << 20]);
        OutOfMemoryError first = fill();
        System.out.println(first + " in " + first.getStackTrace()[0].getMethodName());
        System.out.println("soft reference cleared first: " + (soft.get() == null));
        for (int i = 0; i < 6; i++) System.out.println(fill().getMessage());
        try { System.out.println(new long[1 << 28].length); } catch (OutOfMemoryError e) { System.out.println(e); }
        try { System.out.println(new byte[Integer.MAX_VALUE].length); } catch (OutOfMemoryError e) { System.out.println(e); }
        Thread other = new Thread(() -> System.out.println("in a thread: " + fill()));
        other.start();
        other.join();
        Runtime runtime = Runtime.getRuntime();
        System.out.println("afterwards: " + new byte[4 << 20].length);
        System.out.println("figures: " + (runtime.freeMemory() <= runtime.totalMemory())
                + " " + (runtime.totalMemory() <= runtime.maxMemory()) + " " + (runtime.maxMemory() <= 16 << 20));
    }
}
// @flags -Xmx16m
// @stress 1000
