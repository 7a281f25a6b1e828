// Virtual threads keep their frames while they are parked: values of every type, handlers, and calls of every kind.
import java.lang.invoke.*;
import java.lang.reflect.Method;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

public class VirtualParking {
    static double mixed(int depth, long wide, float narrow, String text) {
        int[] local = {depth};
        double half = depth / 2.0;
        if (depth % 7 == 0) Thread.yield();
        double below = depth == 0 ? 0 : wide + mixed(depth - 1, wide * 3 % 1009, narrow + 1, "t" + depth);
        return below + half + narrow + local[0] + text.length();
    }

    static int fail(int depth, List<String> log) {
        try {
            if (depth > 0) return fail(depth - 1, log);
            Thread.yield();
            throw new IllegalStateException("after a yield");
        } finally {
            Thread.yield();
            log.add("finally " + depth);
        }
    }

    static final SynchronousQueue<Integer> QUEUE = new SynchronousQueue<>();

    static int take() throws InterruptedException { return QUEUE.take(); }

    static int overflow(int depth) {
        try { return overflow(depth + 1); } catch (StackOverflowError e) { return depth; }
    }

    static int descend(int depth) {
        if (depth > 0) return descend(depth - 1) + 1;
        Thread.yield();
        return 0;
    }

    static class Initializer {
        static final String VALUE;
        static {
            LockSupport.parkNanos(1_000_000);
            VALUE = "parked in an initializer";
        }
    }

    public static void main(String[] args) throws Exception {
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Double>> sums = new ArrayList<>();
            for (int i = 0; i < 20; i++) {
                int depth = i * 5;
                sums.add(executor.submit(() -> mixed(depth, depth, 0.5f, "top")));
            }
            double total = 0;
            for (Future<Double> sum : sums) total += sum.get();
            System.out.println(total);

            System.out.println(executor.submit(() -> {
                List<String> log = new ArrayList<>();
                try { fail(2, log); } catch (IllegalStateException e) { log.add(e.getMessage()); }
                return log;
            }).get());

            // There is one carrier, so each of these must leave it for the giver to run.
            Method method = VirtualParking.class.getDeclaredMethod("take");
            MethodHandle handle = MethodHandles.lookup().unreflect(method);
            Future<Object> reflected = executor.submit(() -> method.invoke(null));
            Future<Integer> handled = executor.submit(() -> {
                try { return (int) handle.invokeExact(); } catch (Throwable e) { throw new AssertionError(e); }
            });
            executor.submit(() -> { QUEUE.put(20); QUEUE.put(22); return null; });
            System.out.println((Integer) reflected.get() + handled.get());

            Future<Long> consumer = executor.submit(() -> {
                long sum = 0;
                for (int i = 0; i < 3000; i++) sum += (long) take() * i;
                return sum;
            });
            executor.submit(() -> { for (int i = 0; i < 3000; i++) QUEUE.put(i); return null; });
            System.out.println(consumer.get());

            System.out.println(executor.submit(() -> Initializer.VALUE).get());
            System.out.println(executor.submit(() -> { Thread.yield(); return overflow(0) > 1000; }).get());
            System.out.println(executor.submit(() -> descend(3000) + descend(1)).get());

            int count = 2000;
            CountDownLatch arrived = new CountDownLatch(count), gate = new CountDownLatch(1);
            ThreadLocal<Integer> own = new ThreadLocal<>();
            AtomicInteger intact = new AtomicInteger();
            List<Future<?>> parked = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                int id = i;
                parked.add(executor.submit(() -> {
                    Thread self = Thread.currentThread();
                    StringBuilder kept = new StringBuilder().append(id);
                    own.set(id);
                    arrived.countDown();
                    gate.await();
                    if (self == Thread.currentThread() && kept.toString().equals("" + own.get())) intact.incrementAndGet();
                    return null;
                }));
            }
            arrived.await();
            System.gc();
            gate.countDown();
            for (Future<?> future : parked) future.get();
            System.out.println(intact);
        }

        Thread sleeper = Thread.startVirtualThread(() -> {
            try { Thread.sleep(1_000_000); } catch (InterruptedException e) { System.out.println("interrupted"); }
        });
        while (sleeper.getState() != Thread.State.TIMED_WAITING) Thread.yield();
        sleeper.interrupt();
        sleeper.join();
    }
}
// @min-jdk 21
// @flags -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1
// @stress 1000
