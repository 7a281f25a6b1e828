// Before JDK 24 a monitor pins a virtual thread, and a property has the frames that hold one reported.
public class TracePinnedThreads {
    static synchronized void holdTwo(Object other) {
        synchronized (other) { Thread.yield(); }
    }

    public static void main(String[] args) throws Exception {
        Thread.startVirtualThread(() -> { synchronized (args) { holdTwo(new Object()); } }).join();
        System.setOut(REAL);
        System.out.print(REPORT.toString().replaceAll("#\\d+", "#n").replaceAll("worker-\\d+", "worker-n"));
        System.out.println("done");
    }

    static final java.io.PrintStream REAL = System.out;
    static final java.io.ByteArrayOutputStream REPORT = new java.io.ByteArrayOutputStream();
    static { System.setOut(new java.io.PrintStream(REPORT, true)); }
}
// @min-jdk 21
// @flags -Djdk.tracePinnedThreads=short
