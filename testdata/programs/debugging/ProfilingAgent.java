import java.lang.management.ManagementFactory;
import java.util.*;

/** Starts another VM with an agent that asks for what profilers and other native tools use. */
public class ProfilingAgent {
    static class Sampled { long first, second; }

    static class Copied implements Cloneable {
        Object copy() throws CloneNotSupportedException { return clone(); }
    }

    static int watched = 1;
    static int made;
    static Object kept;

    /** The agent binds it to another function than the one of its name. */
    static native int rebound();

    /** The agent has a function only for the name of its wrapper. */
    static native int wrapped_answer();

    static int answer() { return wrapped_answer(); }

    static native void sample(int interval);

    static native int count(int counter);

    static native void interceptAndWatch();

    static native void listCode();

    static int hot(int value) { return Integer.rotateLeft(value, 3) ^ 5; }

    static void allocate(int count) {
        for (int index = 0; index < count; index++) allocateOne();
    }

    /** Compiled code makes the object only after the store. */
    static void allocateOne() {
        Sampled sampled = new Sampled();
        made++;
        kept = sampled;
    }

    /** On HotSpot a thread that runs already takes a new interval only after its next sample. */
    static void allocateOnNewThread(int count) throws Exception {
        Thread thread = new Thread(() -> allocate(count));
        thread.start();
        thread.join();
    }

    static void child() throws Exception {
        final int samples = 0, copies = 1, compiled = 2, listed = 3, mounts = 4, unmounts = 5;
        System.out.println("rebound " + rebound() + ", wrapped " + answer());
        interceptAndWatch();
        new Copied().copy();
        System.out.println("copies " + count(copies));

        sample(0);
        allocateOnNewThread(100);
        System.out.println("samples all: " + (count(samples) > 90));
        sample(24_000);
        allocateOnNewThread(200_000);
        int some = count(samples) - 100;
        System.out.println("samples some: " + (some > 50 && some < 400));
        sample(1 << 30);

        for (int value = 0; count(compiled) == 0; ) for (int index = 0; index < 10_000; index++) value = hot(value);
        listCode();
        System.out.println("code is listed: " + (count(listed) > 0));

        if (Runtime.version().feature() >= 21) {
            Runnable body = Thread::yield;
            ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body)).join();
            if (count(mounts) != 2 || count(unmounts) != 2) throw new AssertionError(count(mounts) + " " + count(unmounts));
        }
        try {
            kept = new long[100_000_000];
        } catch (OutOfMemoryError e) {
            System.out.println("caught " + e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            child();
            return;
        }
        String classes = System.getProperty("java.class.path");
        var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-Xmx64m", "-Xlog:disable", "-agentpath:" + classes + "/libProfilingAgent.so", "-cp", classes, "ProfilingAgent", "child"));
        System.out.println("status " + new ProcessBuilder(command).inheritIO().start().waitFor());
    }
}
// @stress 20000
