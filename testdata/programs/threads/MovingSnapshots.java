import java.lang.reflect.Method;
import java.util.Arrays;

/** Snapshots of a virtual thread that keeps leaving its carrier show whole stacks. */
public class MovingSnapshots {
    static volatile boolean started, done;

    static void descend(int depth) {
        if (depth > 0) descend(depth - 1);
        else Thread.yield();
    }

    static void work() {
        started = true;
        for (int round = 0; !done; round++) descend(round % 40);
    }

    public static void main(String[] args) throws Exception {
        Class<?> snapshots = Class.forName("jdk.internal.vm.ThreadSnapshot");
        Method take = snapshots.getDeclaredMethod("of", Thread.class), frames = snapshots.getDeclaredMethod("stackTrace");
        take.setAccessible(true);
        frames.setAccessible(true);
        Thread thread = Thread.startVirtualThread(MovingSnapshots::work);
        while (!started) Thread.sleep(1);
        int broken = 0;
        for (int round = 0; round < 150; round++) {
            var trace = (StackTraceElement[]) frames.invoke(take.invoke(null, thread));
            // A thread that is being mounted has no frames to show.
            if (trace.length > 0 && Arrays.stream(trace).filter(it -> it.getMethodName().equals("work")).count() != 1) broken++;
        }
        done = true;
        System.out.println("broken: " + broken);
    }
}
// @min-jdk 25
// @stress 2000
// @flags --add-opens java.base/jdk.internal.vm=ALL-UNNAMED
