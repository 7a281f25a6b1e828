// The library's thread dump shows what virtual threads hold and await.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class VirtualThreadDump {
    static class Outer { }
    static class Inner { }

    static volatile boolean released;

    static Thread start(String name, Thread.State state, Runnable task) {
        Thread thread = Thread.ofVirtual().name(name).start(task);
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    static void await(Object monitor) {
        synchronized (monitor) {
            try { monitor.wait(); } catch (InterruptedException e) { return; }
        }
    }

    public static void main(String[] args) throws Exception {
        Object outer = new Outer(), inner = new Inner();
        List<Thread> threads = List.of(
            start("v1", Thread.State.WAITING, () -> { synchronized (outer) { await(inner); } }),
            start("v2", Thread.State.BLOCKED, () -> { synchronized (outer) { released = true; } }),
            start("v3", Thread.State.WAITING, () -> LockSupport.park(inner)));
        Path file = Path.of("threads.txt").toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
            .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        Arrays.stream(Files.readString(file).split("\n\n"))
            .filter(text -> text.matches("(?s)#\\d+ \"v\\d\".*"))
            .map(text -> text.replaceAll("^#\\d+ | \\d{4}-\\S+|@\\p{XDigit}+|(?<=java.base/[^(]{1,80})\\(.*\\)", ""))
            .sorted()
            .forEach(System.out::println);
        Files.delete(file);
        for (Thread thread : threads) {
            thread.interrupt();
            thread.join();
        }
    }
}
// @min-jdk 25
// @stress 1000
