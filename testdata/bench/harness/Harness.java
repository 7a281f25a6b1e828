import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/**
 * Repeats a workload until its rounds have stopped getting faster: `Harness CLASS SECONDS`.
 *
 * The class is a Callable. Its constructor sets up, and each call is a round, which must give the same result as the
 * first. That result goes to standard output. The last line of standard error has the settled milliseconds for a round,
 * the seconds until rounds were about that fast, and 1 if they settled or 0 if the time ran out.
 */
public class Harness {
    static final double WINDOW_SECONDS = 1;
    static final double IMPROVEMENT = 0.02;
    static final int QUIET_WINDOWS = 8;
    static final double NEAR = 0.10;

    /** Consecutive rounds. Their mean is used, since a median would leave out the collector's pauses. */
    record Window(double end, double secondsEach) {}

    public static void main(String[] args) {
        // A workload may leave threads running, so the VM is ended here.
        try {
            measure(args[0], Double.parseDouble(args[1]));
            System.exit(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    static void measure(String className, double seconds) throws Exception {
        double start = now();
        Callable<?> workload = (Callable<?>) Class.forName(className).getDeclaredConstructor().newInstance();
        String expected = workload.call().toString();
        double deadline = now() + seconds;

        List<Window> windows = new ArrayList<>();
        double best = Double.POSITIVE_INFINITY;
        int quiet = 0;
        boolean settled;
        do {
            double secondsEach = runWindow(workload, expected);
            windows.add(new Window(now() - start, secondsEach));
            if (secondsEach < best * (1 - IMPROVEMENT)) {
                best = secondsEach;
                quiet = 0;
            } else {
                quiet++;
            }
            // A VM that has long been improving is given longer to improve again.
            settled = quiet >= Math.max(QUIET_WINDOWS, windows.size() / 3);
        } while (!settled && now() < deadline);

        double[] last = windows.stream().skip(Math.max(0, windows.size() - QUIET_WINDOWS))
            .mapToDouble(Window::secondsEach).sorted().toArray();
        double median = (last[(last.length - 1) / 2] + last[last.length / 2]) / 2;
        Window reached = windows.stream().filter(it -> it.secondsEach <= median * (1 + NEAR)).findFirst().orElseThrow();
        System.out.println(expected);
        System.err.println(median * 1000 + " " + reached.end + " " + (settled ? 1 : 0));
    }

    /** Returns the mean seconds for a round. */
    static double runWindow(Callable<?> workload, String expected) throws Exception {
        double start = now();
        int rounds = 0;
        do {
            String result = workload.call().toString();
            if (!result.equals(expected)) {
                throw new AssertionError("a round gave " + result + ", but the first gave " + expected);
            }
            rounds++;
        } while (now() - start < WINDOW_SECONDS);
        return (now() - start) / rounds;
    }

    static double now() {
        return System.nanoTime() / 1e9;
    }
}
