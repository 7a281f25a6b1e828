// An uncaught exception goes to its thread's handler, group or the default (JLS 11.3). Only main's sets the status.
public class UncaughtInMain {
    static void fail(ThreadGroup group, String name, Thread.UncaughtExceptionHandler handler) throws Exception {
        Thread thread = new Thread(group, () -> { throw new IllegalStateException(name); }, name);
        thread.setUncaughtExceptionHandler(handler);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        System.setErr(System.out);
        fail(null, "own", (t, e) -> System.out.println("own handler: " + e + " " + t.isAlive()));
        fail(null, "broken", (t, e) -> { throw new Error("in the handler"); });
        fail(new ThreadGroup("g") {
            @Override public void uncaughtException(Thread t, Throwable e) { System.out.println("group: " + e); }
        }, "grouped", null);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        throw new UnsupportedOperationException("last");
    }
}
// @exit 1
