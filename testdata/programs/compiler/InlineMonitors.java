/** Monitors in compiled code: nested past any first capacity, entered again out of order, contended, and left by throwing. */
public class InlineMonitors {
    static final Object[] LOCKS = new Object[100];
    static long shared;
    int count;

    static int nest(int depth, int stride) {
        if (depth == 0) {
            return 0;
        }
        Object lock = LOCKS[depth * stride % LOCKS.length];
        synchronized (lock) {
            return nest(depth - 1, stride) + (Thread.holdsLock(lock) ? 1 : 0);
        }
    }

    synchronized int add(int depth) {
        if (++count % 1001 == 0) {
            throw new IllegalStateException();
        }
        return depth == 0 ? count : add(depth - 1);
    }

    static synchronized void bump() {
        shared++;
    }

    static int lockOn(Object lock) {
        synchronized (lock) {
            return 1;
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        java.util.Arrays.setAll(LOCKS, index -> new Object());
        long held = 0, entered = 0, thrown = 0;
        InlineMonitors counter = new InlineMonitors();
        for (int round = 0; round < 30_000; round++) {
            // A stride of 0 enters one monitor again and again, and one of 50 two in turns.
            held += nest(round < 29_000 ? 3 : round % 300, round % 3 * 25);
            try {
                counter.add(round % 4);
                entered += lockOn(round % 5000 == 4999 ? null : counter);
            } catch (IllegalStateException | NullPointerException expected) {
                thrown++;
            }
        }
        System.out.println(held + " " + entered + " " + thrown + " " + counter.count);
        System.out.println(Thread.holdsLock(counter) || java.util.Arrays.stream(LOCKS).anyMatch(Thread::holdsLock));

        Thread[] threads = new Thread[4];
        for (int index = 0; index < threads.length; index++) {
            threads[index] = new Thread(() -> {
                for (int round = 0; round < 50_000; round++) {
                    bump();
                    synchronized (InlineMonitors.class) {
                        bump();
                        if (round % 5000 == 0) {
                            Thread.yield();
                        }
                    }
                }
            });
            threads[index].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println(shared);
    }
}
