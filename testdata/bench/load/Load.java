import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Sends a service requests at a fixed rate: `Load SERVICE LIVE_MEGABYTES SECONDS`. A request's latency counts from when it
 * was due, so a pause delays all that arrive during it.
 */
public class Load {
    public interface Service {
        /** Builds up about this much live data. */
        void fill(long bytes, SplittableRandom random) throws Exception;

        /** Serves a request, and returns a digest of the answer. It leaves the live data about as large. */
        long serve(SplittableRandom random) throws Exception;

        /** The requests that arrive each millisecond. */
        default int rate() {
            return 25;
        }
    }

    /** For the compilers, and for what filling has left to the collector. These requests are not counted. */
    static final int WARM_UP_SECONDS = 4;

    public static void main(String[] args) throws Exception {
        Service service = (Service) Class.forName(args[0]).getConstructor().newInstance();
        SplittableRandom random = new SplittableRandom(1);
        int rate = service.rate(), warmUp = WARM_UP_SECONDS * 1000, ticks = Integer.parseInt(args[2]) * 1000;
        float[] latencies = new float[ticks * rate];
        service.fill(Long.parseLong(args[1]) << 20, random);

        long digest = 0, start = System.nanoTime();
        for (int tick = -warmUp; tick < ticks; tick++) {
            if (tick == -warmUp || tick == 0) start = System.nanoTime() - tick * 1_000_000L;
            long due = start + tick * 1_000_000L;
            for (long wait; (wait = due - System.nanoTime()) > 0; ) LockSupport.parkNanos(wait);
            for (int request = 0; request < rate; request++) {
                digest = digest * 31 + service.serve(random);
                if (tick >= 0) latencies[tick * rate + request] = (System.nanoTime() - due) / 1e6f;
            }
        }
        Arrays.sort(latencies);
        System.out.println(digest);
        int count = latencies.length;
        System.err.println(latencies[count - count / 100] + " " + latencies[count - count / 1000] + " " + latencies[count - 1]);
    }

    /** Text of a random length from `least` up to `most`, as a request would bring. */
    public static String text(SplittableRandom random, int least, int most) {
        int length = random.nextInt(least, most);
        return Long.toHexString(random.nextLong() | Long.MIN_VALUE).repeat(length / 16 + 1).substring(0, length);
    }
}
