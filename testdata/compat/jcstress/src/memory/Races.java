package memory;

import static org.openjdk.jcstress.annotations.Expect.*;

import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

public class Races {
    @JCStressTest
    @State
    @Outcome(id = "0, 0", expect = FORBIDDEN, desc = "Volatile accesses have one order")
    @Outcome(expect = ACCEPTABLE)
    public static class StoreThenLoad {
        volatile int x, y;

        @Actor public void first(II_Result r) { x = 1; r.r1 = y; }
        @Actor public void second(II_Result r) { y = 1; r.r2 = x; }
    }

    @JCStressTest
    @State
    @Outcome(id = {"-1", "7"}, expect = ACCEPTABLE, desc = "A final field is set before its object is seen")
    public static class FinalField {
        record Box(int value) {}

        Box box;

        @Actor public void writer() { box = new Box(7); }
        @Actor public void reader(I_Result r) { Box seen = box; r.r1 = seen == null ? -1 : seen.value; }
    }

    @JCStressTest
    @State
    @Outcome(id = "2, 2", expect = ACCEPTABLE, desc = "No update is lost")
    public static class Counters {
        final AtomicInteger atomic = new AtomicInteger();
        int locked;

        void count() {
            atomic.incrementAndGet();
            synchronized (this) { locked++; }
        }

        @Actor public void first() { count(); }
        @Actor public void second() { count(); }
        @Arbiter public void totals(II_Result r) { r.r1 = atomic.get(); r.r2 = locked; }
    }

    @JCStressTest(Mode.Termination)
    @State
    @Outcome(id = "TERMINATED", expect = ACCEPTABLE, desc = "A volatile read is not hoisted")
    public static class StopFlag {
        volatile boolean stops;

        @Actor public void spinner() { while (!stops) { } }
        @Signal public void stop() { stops = true; }
    }
}
