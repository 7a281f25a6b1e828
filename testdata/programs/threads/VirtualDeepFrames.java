// What looks at the stack of a virtual thread sees the frames and monitors that it has not returned to since it parked.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.*;

public class VirtualDeepFrames {
    static class Lock {}

    static final Lock[] LOCKS = new Lock[10];
    static volatile int stage;

    static int down(int depth, Runnable bottom) {
        if (depth == 0) { bottom.run(); return 0; }
        if (depth % 7 != 0) return down(depth - 1, bottom) + 1;
        synchronized (LOCKS[depth / 7]) { return down(depth - 1, bottom) + 1; }
    }

    static long count(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(it -> it.getMethodName().equals("down")).count();
    }

    static long held() { return Arrays.stream(LOCKS).filter(Thread::holdsLock).count(); }

    /** The distances between the frames that own monitors, where a dump has those. */
    static List<Integer> ownerDistances() throws Exception {
        Path file = Path.of("dump" + stage + ".json").toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
            .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.JSON);
        int[] depths = Pattern.compile("\"depth\": (\\d+),\\s*\"locks\": \\[\\s*\"VirtualDeepFrames").matcher(Files.readString(file))
            .results().mapToInt(it -> Integer.parseInt(it.group(1))).sorted().toArray();
        Files.delete(file);
        List<Integer> distances = new ArrayList<>();
        for (int i = 1; i < depths.length; i++) distances.add(depths[i] - depths[i - 1]);
        return distances;
    }

    static void observe() throws Exception {
        Thread thread = Thread.ofVirtual().start(() -> {
            try {
                down(64, () -> {
                    Thread.yield();
                    System.out.println("own: " + count(new Throwable().getStackTrace()) + ", held " + held());
                    stage = 1;
                    while (stage == 1) Thread.onSpinWait();
                    while (stage == 2) LockSupport.park();
                    throw new IllegalStateException();
                });
            } catch (IllegalStateException e) {
                System.out.println("thrown: " + count(e.getStackTrace()) + ", held " + held());
            }
        });
        while (stage != 1) Thread.sleep(1);
        System.out.println("mounted: " + count(thread.getStackTrace()) + " " + ownerDistances());
        stage = 2;
        while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        System.out.println("parked: " + count(thread.getStackTrace()) + " " + ownerDistances());
        stage = 3;
        LockSupport.unpark(thread);
        thread.join();
    }

    static int contended;

    static int contend(int depth) {
        int[] kept = {depth};
        int below = depth > 0 ? contend(depth - 1) : 0;
        synchronized (LOCKS[0]) {
            if (depth % 5 == 0) Thread.yield();
            contended++;
        }
        return below + kept[0];
    }

    static void contend() throws Exception {
        int[] sums = new int[4];
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < sums.length; i++) {
            int own = i;
            threads.add(Thread.ofVirtual().start(() -> { for (int j = 0; j < 60; j++) sums[own] += contend(j); }));
        }
        for (Thread thread : threads) thread.join();
        System.out.println("contended: " + contended + " " + Arrays.toString(sums));
    }

    static int entered, left;

    static void sink() {
        if (++entered % 200 == 0 && entered < 2000) Thread.yield();
        try { sink(); } finally { left++; }
    }

    public static void main(String[] args) throws Exception {
        Arrays.setAll(LOCKS, i -> new Lock());
        observe();
        for (int i = 0; i < 1000; i++) down(30, i % 3 == 0 ? () -> {} : i % 3 == 1 ? () -> {} : () -> {});
        stage = 0;
        observe();
        contend();
        for (int round = 0; round < 2; round++) {
            entered = left = 0;
            Thread.ofVirtual().start(() -> {
                try { sink(); } catch (StackOverflowError e) { System.out.println("overflowed: " + (entered - left <= 1)); }
            }).join();
        }
    }
}
// @min-jdk 21
// @flags -Xbatch
// @stress 5000
