/** Threads that are queued for a monitor all get it after one release, though each wakes only the next. */
public class EntrantsDrain {
    static int entered;

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 10; round++) {
            Object[] monitors = {new Object(), new Object()};
            Thread[] threads = new Thread[12];
            synchronized (monitors[0]) {
                synchronized (monitors[1]) {
                    for (int i = 0; i < threads.length; i++) {
                        Object monitor = monitors[i % 2];
                        threads[i] = new Thread(() -> {
                            synchronized (monitor) {
                                synchronized (EntrantsDrain.class) {
                                    entered++;
                                }
                            }
                        });
                        threads[i].start();
                        while (threads[i].getState() != Thread.State.BLOCKED) {
                            Thread.yield();
                        }
                    }
                    // The queues must follow their objects.
                    System.gc();
                }
            }
            for (Thread thread : threads) {
                thread.join();
            }
        }
        System.out.println(entered);
    }
}
