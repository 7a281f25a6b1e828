// Monitors do not pin virtual threads. With one carrier, each step would hang if a thread stayed on it.
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

public class VirtualMonitors {
    interface Task { void run() throws Exception; }

    static final Object LOCK = new Object();
    static int count;

    static Thread start(Task task) {
        return Thread.startVirtualThread(() -> {
            try { task.run(); } catch (Exception e) { System.out.println(e); }
        });
    }

    static Thread await(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    static void joinAll(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) thread.join();
    }

    static synchronized void increment() {
        int before = count;
        Thread.yield();
        count = before + 1;
    }

    public static void main(String[] args) throws Exception {
        Thread holder = await(start(() -> {
            synchronized (LOCK) {
                synchronized (LOCK) { LockSupport.park(); }
                System.out.println("still held: " + Thread.holdsLock(LOCK));
            }
        }), Thread.State.WAITING);
        start(() -> System.out.println("held by another on the carrier: " + Thread.holdsLock(LOCK))).join();
        Thread entrant = await(start(() -> { synchronized (LOCK) { System.out.println("entered"); } }), Thread.State.BLOCKED);
        System.gc();
        start(() -> LockSupport.unpark(holder));
        entrant.join();

        List<Thread> threads = new ArrayList<>();
        Runnable increments = () -> { for (int i = 0; i < 50; i++) increment(); };
        for (int i = 0; i < 22; i++) threads.add((i < 20 ? Thread.ofVirtual() : Thread.ofPlatform()).start(increments));
        joinAll(threads);
        System.out.println(count);

        threads.clear();
        count = 0;
        for (int i = 0; i < 200; i++) {
            threads.add(await(start(() -> { synchronized (LOCK) { synchronized (LOCK) { LOCK.wait(); } count++; } }), Thread.State.WAITING));
        }
        System.gc();
        synchronized (LOCK) {
            LOCK.notify();
            System.out.println("notified: " + threads.get(0).getState() + ", the next: " + threads.get(1).getState());
        }
        threads.get(0).join();
        start(() -> { synchronized (LOCK) { LOCK.notifyAll(); } });
        joinAll(threads);
        System.out.println(count);

        start(() -> { synchronized (LOCK) { LOCK.wait(5); System.out.println("timed out: " + Thread.holdsLock(LOCK)); } }).join();
        start(() -> LOCK.wait()).join();
        start(() -> { Thread.currentThread().interrupt(); synchronized (LOCK) { LOCK.wait(); } }).join();

        Thread waiter = await(start(() -> {
            synchronized (LOCK) {
                try { LOCK.wait(1_000_000); } catch (InterruptedException e) {
                    System.out.println(e + " " + Thread.holdsLock(LOCK) + " " + Thread.interrupted() + " " + e.getStackTrace()[0].getMethodName());
                }
                LOCK.wait(1);
            }
        }), Thread.State.TIMED_WAITING);
        synchronized (LOCK) {
            waiter.interrupt();
            await(waiter, Thread.State.BLOCKED);
        }
        waiter.join();

        Thread both = await(start(() -> {
            synchronized (LOCK) { LOCK.wait(); }
            System.out.println("the notification wins: " + Thread.interrupted());
        }), Thread.State.WAITING);
        synchronized (LOCK) { LOCK.notify(); both.interrupt(); }
        both.join();

        start(() -> { synchronized (LOCK) { Thread.yield(); throw new IllegalStateException("released on the way out"); } }).join();

        // Virtual and platform threads take turns.
        threads.clear();
        count = 0;
        for (int i = 0; i < 4; i++) {
            int turn = i;
            threads.add((i < 3 ? Thread.ofVirtual() : Thread.ofPlatform()).start(() -> {
                for (int round = 0; round < 200; round++) {
                    synchronized (LOCK) {
                        while (count % 4 != turn) {
                            try { LOCK.wait(); } catch (InterruptedException e) { throw new AssertionError(e); }
                        }
                        count++;
                        LOCK.notifyAll();
                    }
                }
            }));
        }
        joinAll(threads);
        System.out.println(count);
    }
}
// @min-jdk 25
// @flags -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1
