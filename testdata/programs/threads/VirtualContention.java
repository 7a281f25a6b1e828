// Virtual and platform threads share monitors on several carriers, while they are interrupted and their traces taken.
import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class VirtualContention {
    static final int THREADS = 24, ROUNDS = 300;
    static final int[][] COUNTERS = new int[3][1];

    static void work(int seed) {
        Random random = new Random(seed);
        for (int round = 0; round < ROUNDS; round++) {
            int[] counter = COUNTERS[random.nextInt(COUNTERS.length)];
            synchronized (counter) {
                int before = counter[0];
                switch (random.nextInt(10)) {
                    case 0 -> Thread.yield();
                    case 1 -> LockSupport.parkNanos(1000);
                    case 2 -> counter.notify();
                    case 3 -> counter.notifyAll();
                    case 4 -> {
                        try { counter.wait(1); } catch (InterruptedException e) { Thread.yield(); }
                        before = counter[0];
                    }
                    default -> before = Integer.parseInt("" + before);
                }
                counter[0] = before + 1;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int seed = i;
            threads.add((i % 6 == 0 ? Thread.ofPlatform() : Thread.ofVirtual()).start(() -> work(seed)));
        }
        Random random = new Random(0);
        while (threads.stream().anyMatch(Thread::isAlive)) {
            Thread victim = threads.get(random.nextInt(THREADS));
            victim.interrupt();
            victim.getStackTrace();
            Thread.sleep(1);
        }
        System.out.println(Arrays.deepToString(COUNTERS));
    }
}
// @min-jdk 21
// @flags -Djdk.virtualThreadScheduler.parallelism=4
