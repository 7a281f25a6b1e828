import com.sun.management.ThreadMXBean;
import java.lang.management.*;

/** The bytes that threads allocate, and how often and how long they wait. */
public class ThreadUsage {
    static final ThreadMXBean BEAN = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final Object LOCK = new Object();
    static volatile Object sink;

    /** 4,016,000 bytes, in small arrays and a large one, with a collection in between. */
    static void allocate() {
        for (int i = 0; i < 1000; i++) sink = new byte[1000];
        System.gc();
        sink = new byte[2_999_984];
    }

    static void await(Thread thread, Thread.State state) throws Exception {
        while (thread.getState() != state) Thread.sleep(1);
    }

    public static void main(String[] args) throws Exception {
        allocate();
        long before = BEAN.getCurrentThreadAllocatedBytes();
        allocate();
        System.out.println("own, in 100 KB: " + (BEAN.getCurrentThreadAllocatedBytes() - before) / 100_000);

        System.out.println("timed: " + BEAN.isThreadContentionMonitoringEnabled());
        System.out.println("time: " + BEAN.getThreadInfo(Thread.currentThread().getId()).getBlockedTime());
        BEAN.setThreadContentionMonitoringEnabled(true);
        Thread other = new Thread(() -> {
            allocate();
            synchronized (LOCK) {
                try { LOCK.wait(); } catch (InterruptedException e) {}
            }
        });
        long id = other.getId();
        synchronized (LOCK) {
            other.start();
            await(other, Thread.State.BLOCKED);
            while (BEAN.getThreadInfo(id).getBlockedTime() < 5) Thread.sleep(1);
            ThreadInfo info = BEAN.getThreadInfo(id);
            System.out.println("blocked " + info.getBlockedCount() + " by " + info.getLockOwnerName());
        }
        await(other, Thread.State.WAITING);
        while (BEAN.getThreadInfo(id).getWaitedTime() < 5) Thread.sleep(1);
        System.out.println("waited " + BEAN.getThreadInfo(id).getWaitedCount());
        long[] bytes = BEAN.getThreadAllocatedBytes(new long[] {id, Long.MAX_VALUE});
        System.out.println("other: " + bytes[0] / 100_000 + " " + (BEAN.getThreadAllocatedBytes(id) == bytes[0]) + " " + bytes[1]);
        other.interrupt();
        other.join();
        System.out.println("ended: " + BEAN.getThreadAllocatedBytes(id));
        BEAN.setThreadAllocatedMemoryEnabled(false);
        System.out.println("disabled: " + BEAN.getCurrentThreadAllocatedBytes());
    }
}
