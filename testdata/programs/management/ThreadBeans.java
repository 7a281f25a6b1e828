// ThreadMXBean: counts, processor time, what threads wait for and hold, and deadlocks.
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

public class ThreadBeans {
    static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();

    static class First {}
    static class Second {}

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void meet(CountDownLatch latch) {
        latch.countDown();
        while (latch.getCount() > 0) Thread.yield();
    }

    static void nest(Object outer, Object inner, CountDownLatch latch) {
        synchronized (outer) {
            meet(latch);
            enter(inner);
        }
    }

    static void enter(Object lock) {
        synchronized (lock) {}
    }

    static void lockBoth(ReentrantLock outer, ReentrantLock inner, CountDownLatch latch) {
        outer.lock();
        meet(latch);
        inner.lock();
    }

    static void waitOn(Object outer, Object inner) {
        synchronized (outer) {
            synchronized (inner) {
                try {
                    while (true) inner.wait();
                } catch (InterruptedException e) {}
            }
        }
    }

    static void describe(Thread thread, Thread.State state, String lock) throws Exception {
        ThreadInfo info;
        do {
            Thread.sleep(5);
            info = BEAN.getThreadInfo(new long[] {thread.getId()}, true, true)[0];
        } while (info.getThreadState() != state || info.getLockName() == null || !info.getLockName().contains(lock));
        System.out.println(info.getThreadName() + " " + info.getThreadState() + " on " + info.getLockInfo().getClassName()
                + " of " + info.getLockOwnerName() + " " + (info.getBlockedCount() + info.getWaitedCount() > 0) + " " + info.isInNative());
        for (MonitorInfo monitor : info.getLockedMonitors()) {
            System.out.println("  holds " + monitor.getClassName() + " in " + monitor.getLockedStackFrame().getMethodName());
        }
        for (LockInfo held : info.getLockedSynchronizers()) System.out.println("  holds " + held.getClassName());
    }

    static List<String> names(long[] ids) {
        return ids == null ? null : Arrays.stream(BEAN.getThreadInfo(ids)).map(ThreadInfo::getThreadName).sorted().toList();
    }

    public static void main(String[] args) throws Exception {
        System.out.println(names(BEAN.findDeadlockedThreads()) + " " + (BEAN.getThreadCount() - BEAN.getDaemonThreadCount()));
        long started = BEAN.getTotalStartedThreadCount();
        Object first = new First(), second = new Second();
        CountDownLatch monitors = new CountDownLatch(2), locks = new CountDownLatch(2);
        Thread a = start("a", () -> nest(first, second, monitors)), b = start("b", () -> nest(second, first, monitors));
        describe(a, Thread.State.BLOCKED, "Second");
        describe(b, Thread.State.BLOCKED, "First");
        ReentrantLock one = new ReentrantLock(), two = new ReentrantLock(true);
        Thread c = start("c", () -> lockBoth(one, two, locks)), d = start("d", () -> lockBoth(two, one, locks));
        describe(c, Thread.State.WAITING, "Sync");
        describe(d, Thread.State.WAITING, "Sync");
        System.out.println(names(BEAN.findMonitorDeadlockedThreads()) + " " + names(BEAN.findDeadlockedThreads()));

        Thread waiter = start("waiter", () -> waitOn(new First(), new Second()));
        describe(waiter, Thread.State.WAITING, "Second");
        System.out.println(BEAN.getThreadInfo(waiter.getId()).getStackTrace().length + " "
                + BEAN.getThreadInfo(waiter.getId(), 2).getStackTrace().length + " " + (BEAN.getThreadCpuTime(waiter.getId()) > 0));
        int count = BEAN.getThreadCount();
        waiter.interrupt();
        waiter.join();
        System.out.println(BEAN.getThreadInfo(waiter.getId()) + " " + BEAN.getThreadCpuTime(waiter.getId()) + " "
                + (BEAN.getPeakThreadCount() >= count) + " " + (BEAN.getTotalStartedThreadCount() >= started + 5));

        System.out.println(Arrays.stream(BEAN.dumpAllThreads(true, true)).map(ThreadInfo::getThreadName).toList()
                .containsAll(List.of("main", "a", "d", "Finalizer")));
        System.out.println((BEAN.getCurrentThreadCpuTime() > 0) + " " + (BEAN.getCurrentThreadUserTime() >= 0));
        BEAN.setThreadCpuTimeEnabled(false);
        System.out.println(BEAN.getCurrentThreadCpuTime());
    }
}
