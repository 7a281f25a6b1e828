// A virtual thread's trace has its own frames and its carrier's has the rest, whether it runs, is pinned or is parked.
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.*;

public class VirtualTraces {
    static volatile boolean spinning, released;

    static String name(String type, String method) {
        return type.substring(type.lastIndexOf('.') + 1) + "." + method.replaceAll("\\$\\d+$", "");
    }

    static void show(String title, StackTraceElement[] trace) {
        System.out.println(title + ": " + Stream.of(trace).map(it -> name(it.getClassName(), it.getMethodName())).toList());
    }

    static void inside() {
        Thread.yield();
        show("exception", new Throwable().getStackTrace());
        show("own", Thread.currentThread().getStackTrace());
        List<String> frames = StackWalker.getInstance().walk(all -> all.map(it -> {
            Thread.yield();
            return name(it.getClassName(), it.getMethodName());
        }).toList());
        System.out.println("walker: " + frames);
    }

    static void spin() {
        spinning = true;
        while (!released) { }
    }

    static void park(int depth) {
        if (depth > 0) park(depth - 1); else while (!released) LockSupport.park();
    }

    static class Initializer {
        static { park(0); }
    }

    static void showWaiting(String title, Runnable task) throws InterruptedException {
        released = false;
        Thread thread = Thread.startVirtualThread(task);
        while (thread.getState() != Thread.State.WAITING) Thread.yield();
        System.gc();
        StackTraceElement[] trace = thread.getStackTrace();
        if (trace.length > 20) System.out.println(title + ": " + trace.length + " frames"); else show(title, trace);
        System.out.println(Stream.of(trace).filter(it -> it.getModuleName() == null).findFirst().get());
        released = true;
        LockSupport.unpark(thread);
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        Thread.startVirtualThread(VirtualTraces::inside).join();

        Thread spinner = Thread.ofVirtual().unstarted(VirtualTraces::spin);
        show("new", spinner.getStackTrace());
        spinner.start();
        while (!spinning) Thread.yield();
        show("mounted", spinner.getStackTrace());
        Thread.getAllStackTraces().forEach((thread, trace) -> {
            if (thread.getName().startsWith("ForkJoinPool-1-worker")) show("carrier", Arrays.copyOf(trace, 2));
        });
        released = true;
        spinner.join();
        show("ended", spinner.getStackTrace());

        showWaiting("parked", () -> park(1));
        showWaiting("deep", () -> park(100));
        showWaiting("pinned", () -> new Initializer());
        showWaiting("in a monitor", () -> { synchronized (args) { park(0); } });
    }
}
// @min-jdk 21
// @flags -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1
