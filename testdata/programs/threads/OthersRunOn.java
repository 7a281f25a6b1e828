import java.lang.management.*;

/** Looking at one thread must not wait for another, which here is in a JNI critical section until the looking is over. */
public class OthersRunOn {
    static native void stayCritical(int[] array);
    static native boolean isCritical();
    static native void release();

    static void look(Thread thread) {
        boolean sleeps = false;
        for (StackTraceElement frame : thread.getStackTrace()) sleeps |= frame.getMethodName().equals("sleep");
        ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId(), 8);
        System.out.println(sleeps);
        System.out.println(info.getThreadState());
    }

    public static void main(String[] args) throws Exception {
        System.load(new java.io.File(System.getProperty("java.class.path"), "libOthersRunOn.so").getAbsolutePath());
        Thread sleeper = new Thread(() -> {
            try { Thread.sleep(1_000_000); } catch (InterruptedException end) {}
        });
        sleeper.start();
        while (sleeper.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
        look(sleeper);
        // No collection may be due in the critical section.
        System.gc();
        new Thread(() -> stayCritical(new int[1])).start();
        while (!isCritical()) Thread.sleep(1);
        look(sleeper);
        release();
        sleeper.interrupt();
    }
}
// @stress 1000000000
