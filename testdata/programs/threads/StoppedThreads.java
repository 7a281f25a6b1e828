import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.locks.LockSupport;

/** `Thread.stop`, `suspend` and `resume` on threads in each state. */
@SuppressWarnings({"removal", "deprecation"})
public class StoppedThreads {
    interface Body { void run() throws Exception; }

    static final Object LOCK = new Object();
    static volatile long rounds;
    static volatile boolean flag;

    static Thread start(String name, Body body) {
        Thread thread = new Thread(() -> {
            try {
                body.run();
                System.out.println(name + ": returned");
            } catch (Throwable e) {
                System.out.println(name + ": " + e + ", holds the lock: " + Thread.holdsLock(LOCK));
            }
        });
        thread.start();
        return thread;
    }

    static Thread in(Thread.State state, Thread thread) throws Exception {
        while (thread.getState() != state) Thread.sleep(1);
        return thread;
    }

    static void stop(Thread thread) throws Exception {
        thread.stop();
        thread.join();
    }

    static void awaitRounds(long count) throws Exception {
        for (long goal = rounds + count; rounds < goal; ) Thread.sleep(1);
    }

    static boolean isSuspended(Thread thread) {
        return ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId()).isSuspended();
    }

    public static void main(String[] args) throws Exception {
        stopping();
        suspending();
    }

    static void stopping() throws Exception {
        Thread loop = start("loop", () -> { synchronized (LOCK) { while (true) rounds++; } });
        awaitRounds(2_000_000);
        stop(loop);
        stop(in(Thread.State.TIMED_WAITING, start("sleep", () -> Thread.sleep(1_000_000))));
        stop(in(Thread.State.WAITING, start("wait", () -> { synchronized (LOCK) { LOCK.wait(); } })));
        stop(in(Thread.State.WAITING, start("park", () -> { while (true) LockSupport.park(); })));
        start("self", () -> Thread.currentThread().stop()).join();

        Thread blocked;
        synchronized (LOCK) {
            blocked = in(Thread.State.BLOCKED, start("blocked", () -> { synchronized (LOCK) { while (true) rounds++; } }));
            blocked.stop();
        }
        blocked.join();

        Pipe pipe = Pipe.open();
        Thread reader = start("native", () -> pipe.source().read(ByteBuffer.allocateDirect(1)));
        while (java.util.Arrays.stream(reader.getStackTrace()).noneMatch(it -> it.getMethodName().equals("read0"))) Thread.sleep(1);
        reader.stop();
        pipe.sink().write(ByteBuffer.allocate(1));
        reader.join();

        Thread unborn = new Thread(() -> System.out.println("a stopped thread has run"));
        unborn.stop();
        unborn.start();
        unborn.join();
        stop(unborn);
        System.out.println("stopped before its start: " + unborn.getState());
    }

    static void suspending() throws Exception {
        Thread loop = start("suspended loop", () -> { while (true) rounds++; });
        awaitRounds(2_000_000);
        loop.suspend();
        loop.suspend();
        long before = rounds;
        System.gc();
        Thread.sleep(20);
        System.out.println("stands still: " + (rounds == before) + ", " + loop.getState() + ", " + isSuspended(loop));
        loop.resume();
        awaitRounds(1000);
        System.out.println("one resume is enough: " + !isSuspended(loop));
        loop.suspend();
        stop(loop);

        Thread self = start("suspends itself", () -> { Thread.currentThread().suspend(); flag = true; });
        while (!isSuspended(self)) Thread.sleep(1);
        System.out.println("went on: " + flag);
        self.resume();
        self.join();

        Thread first, second;
        synchronized (LOCK) {
            first = in(Thread.State.BLOCKED, start("first entrant", () -> { synchronized (LOCK) {} }));
            second = in(Thread.State.BLOCKED, start("second entrant", () -> { synchronized (LOCK) {} }));
            first.suspend();
        }
        second.join();
        first.resume();
        first.join();

        Thread sleeper = in(Thread.State.TIMED_WAITING, start("suspended sleeper", () -> Thread.sleep(1_000_000)));
        sleeper.suspend();
        sleeper.interrupt();
        sleeper.join(20);
        System.out.println("still there: " + sleeper.isAlive());
        sleeper.resume();
        sleeper.join();
    }
}
// @max-jdk 17
