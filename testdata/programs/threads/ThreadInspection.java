// One thread's view of others: their states, stacks and groups.
import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class ThreadInspection {
    static final Object LOCK = new Object(), HELD = new Object();

    interface Work { void run() throws InterruptedException; }

    static void waits() throws InterruptedException { synchronized (LOCK) { LOCK.wait(); } }
    static void waitsAWhile() throws InterruptedException { synchronized (LOCK) { LOCK.wait(1_000_000); } }
    static void sleeps() throws InterruptedException { Thread.sleep(Long.MAX_VALUE); }
    static void parks() { while (!Thread.interrupted()) LockSupport.park(); }
    static void parksAWhile() { while (!Thread.interrupted()) LockSupport.parkUntil(Long.MAX_VALUE); }
    static void enters() { synchronized (HELD) { } }

    static String own(StackTraceElement[] frames) {
        return Arrays.stream(frames).filter(it -> it.getClassName().equals("ThreadInspection")).findFirst()
                .map(it -> it.getMethodName() + ":" + it.getLineNumber()).orElse("");
    }

    static Thread start(Thread.State expected, String method, Work work) {
        Thread thread = new Thread(() -> { try { work.run(); } catch (InterruptedException e) { } }, method);
        System.out.print(thread.getState() + " " + thread.getStackTrace().length + " ");
        thread.start();
        while (thread.getState() != expected || !own(thread.getStackTrace()).startsWith(method)) Thread.yield();
        System.out.println(expected + " " + own(Thread.getAllStackTraces().get(thread)));
        return thread;
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        System.out.println(main.getName() + " " + main.getPriority() + " " + main.isDaemon() + " " + main.getState() + " "
                + main.getThreadGroup().getName() + " " + main.getThreadGroup().getParent().getName());
        List<Thread> threads;
        synchronized (HELD) {
            threads = List.of(
                    start(Thread.State.WAITING, "waits", ThreadInspection::waits),
                    start(Thread.State.TIMED_WAITING, "waitsAWhile", ThreadInspection::waitsAWhile),
                    start(Thread.State.TIMED_WAITING, "sleeps", ThreadInspection::sleeps),
                    start(Thread.State.WAITING, "parks", ThreadInspection::parks),
                    start(Thread.State.TIMED_WAITING, "parksAWhile", ThreadInspection::parksAWhile),
                    start(Thread.State.BLOCKED, "enters", ThreadInspection::enters));
            System.out.println("in the group: " + Thread.activeCount());
        }
        for (Thread thread : threads) {
            thread.interrupt();
            thread.join();
            System.out.println(thread.getState() + " " + thread.getStackTrace().length + " "
                    + Thread.getAllStackTraces().containsKey(thread) + " " + (thread.getId() > main.getId()));
        }
        try { threads.get(0).start(); } catch (IllegalThreadStateException e) { System.out.println("starts only once"); }
        try { Thread.sleep(-1); } catch (IllegalArgumentException e) { System.out.println(e); }
        try { LOCK.wait(-1); } catch (IllegalArgumentException e) { System.out.println(e); }
        try { Thread.holdsLock(null); } catch (NullPointerException e) { System.out.println(e); }
        LockSupport.parkUntil(0);
        LockSupport.unpark(main);
        LockSupport.park();
        main.interrupt();
        try { Thread.sleep(0); } catch (InterruptedException e) { System.out.println(e + " " + main.isInterrupted()); }
    }
}
