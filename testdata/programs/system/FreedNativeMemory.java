import java.nio.file.*;
import java.util.concurrent.CyclicBarrier;

// Twelve threads each take 24 MB from the C library in blocks of 3 MB, and free all of it.
public class FreedNativeMemory {
    static long residentMb() throws Exception { return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) >> 8; }

    public static void main(String[] args) throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        var memory = (sun.misc.Unsafe) field.get(null);
        long before = residentMb();
        Thread[] threads = new Thread[12];
        CyclicBarrier all = new CyclicBarrier(threads.length);
        for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(() -> {
            long[] blocks = new long[8];
            try { all.await(); } catch (Exception e) { }
            for (int b = 0; b < blocks.length; b++) memory.setMemory(blocks[b] = memory.allocateMemory(3 << 20), 3 << 20, (byte) 1);
            try { all.await(); } catch (Exception e) { }
            for (long block : blocks) memory.freeMemory(block);
        })).start();
        for (Thread thread : threads) thread.join();
        long kept = residentMb() - before;
        System.err.println(kept + " MB");
        System.out.println("over 100 MB stay resident: " + (kept > 100));
    }
}
