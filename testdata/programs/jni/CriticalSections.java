// Threads that wait within critical sections hold up neither allocation, nor thread dumps, nor the exit.
import java.util.Arrays;

public class CriticalSections {
    static native void hold(byte[] array, int index);
    static native int holders();
    static native void release(boolean value);
    static native void accumulate(int[] from, int[] to);

    static Thread startHolder(byte[] array, int index) throws Exception {
        int before = holders();
        Thread thread = new Thread(() -> hold(array, index));
        thread.start();
        while (holders() == before) Thread.sleep(1);
        return thread;
    }

    static void share(int size) throws Exception {
        byte[] array = new byte[size];
        release(false);
        Thread[] threads = {startHolder(array, 0), startHolder(array, 2)};
        array[4] = 3;
        // Three times the heap, all of which lives long enough to be promoted.
        Object[] recent = new Object[200];
        for (int i = 0; i < 3000; i++) recent[i % recent.length] = new byte[64 << 10];
        System.gc();
        System.out.println(threads[0].getStackTrace()[0].getMethodName());
        release(true);
        for (Thread thread : threads) thread.join();
        System.gc();
        System.out.println(Arrays.toString(Arrays.copyOf(array, 6)));
    }

    public static void main(String[] args) throws Exception {
        System.load(new java.io.File(System.getProperty("java.class.path"), "libCriticalSections.so").getAbsolutePath());
        for (int length : new int[] {5, 50_000}) {
            int[] numbers = new int[length];
            Arrays.fill(numbers, 1);
            accumulate(numbers, numbers);
            System.out.println(numbers[length - 1]);
        }
        share(7);
        share(100_000);
        release(false);
        startHolder(new byte[100_000], 0);
        System.exit(3);
    }
}
// @flags -Xmx64m -XX:+UseG1GC
// @min-jdk 25
// @exit 3
