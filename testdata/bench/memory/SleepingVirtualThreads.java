// 100,000 virtual threads, all parked at one moment, sleep and wake five times each.
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;

public class SleepingVirtualThreads {
    static final int THREADS = 100_000;

    public static void main(String[] args) {
        CountDownLatch started = new CountDownLatch(THREADS);
        LongAdder sum = new LongAdder();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < THREADS; i++) {
                int id = i;
                executor.submit(() -> {
                    started.countDown();
                    started.await();
                    for (int round = 0; round < 5; round++) {
                        Thread.sleep(100);
                        sum.add(id + round);
                    }
                    return null;
                });
            }
        }
        System.out.println(sum);
    }
}
// @min-jdk 21
