import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/** The events of the VM and the library, as the library's reader finds them in a recording. */
public class RecordedEvents {
    static class Lock {}
    static class Late {}

    static final Lock LOCK = new Lock();
    static List<RecordedEvent> events;
    static volatile Object sink;

    static void spin(long millis) {
        for (long end = System.nanoTime() + millis * 1_000_000; System.nanoTime() < end; ) {
            long x = end;
            for (int i = 0; i < 200_000; i++) x = x * x + i;
            for (int i = 0; i < 100; i++) sink = new long[1000 + (int) (x & 1)];
        }
    }

    static void contend() throws Exception {
        Thread other = new Thread(() -> { synchronized (LOCK) { sink = null; } }, "contender");
        synchronized (LOCK) {
            other.start();
            while (other.getState() != Thread.State.BLOCKED) Thread.onSpinWait();
            Thread.sleep(30);
        }
        other.join();
    }

    static void transfer() throws Exception {
        try (var out = new FileOutputStream("data")) { out.write(new byte[123]); }
        try (var in = new FileInputStream("data")) { in.read(new byte[200]); }
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (var server = new ServerSocket(0, 1, loopback); var client = new Socket(loopback, server.getLocalPort())) {
            client.getOutputStream().write(new byte[45]);
        }
    }

    static boolean isIn(RecordedEvent event, String method) {
        return event.getStackTrace() != null && event.getStackTrace().getFrames().stream()
                .anyMatch(frame -> frame.getMethod().getName().equals(method) && frame.getLineNumber() > 0);
    }

    static boolean is(RecordedEvent event, String field, Class<?> type) {
        return event.getClass(field) != null && event.getClass(field).getName().equals(type.getName());
    }

    static void expect(String type, Predicate<RecordedEvent> test) {
        var all = events.stream().filter(it -> it.getEventType().getName().equals("jdk." + type)).toList();
        System.out.println(type + (all.stream().anyMatch(test) ? "" : " is not among " + all));
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            for (String type : List.of("JavaMonitorEnter", "JavaMonitorWait", "ThreadPark", "ThreadSleep", "ThreadStart",
                    "ClassLoad", "JavaExceptionThrow", "FileRead", "FileWrite", "SocketWrite", "GarbageCollection",
                    "GCHeapSummary", "ObjectAllocationSample")) {
                recording.enable("jdk." + type).withThreshold(Duration.ZERO).withStackTrace().with("throttle", "off");
            }
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
            recording.enable("jdk.JVMInformation");
            recording.enable("jdk.JavaThreadStatistics");
            recording.start();
            spin(500);
            contend();
            synchronized (LOCK) { LOCK.wait(5); }
            LockSupport.parkNanos(LOCK, 5_000_000);
            sink = Class.forName("RecordedEvents$Late");
            sink = new IllegalStateException("planted");
            transfer();
            System.gc();
            recording.stop();
            recording.dump(Path.of("run.jfr"));
        }
        events = RecordingFile.readAllEvents(Path.of("run.jfr"));
        expect("ExecutionSample", it -> isIn(it, "spin") && it.getThread("sampledThread").getJavaName().equals("main"));
        expect("ObjectAllocationSample", it -> isIn(it, "spin") && is(it, "objectClass", long[].class) && it.getLong("weight") > 0);
        expect("JavaMonitorEnter", it -> is(it, "monitorClass", Lock.class) && it.getThread().getJavaName().equals("contender")
                && it.getThread("previousOwner").getJavaName().equals("main"));
        expect("JavaMonitorWait", it -> is(it, "monitorClass", Lock.class) && it.getBoolean("timedOut")
                && it.getDuration("timeout").toMillis() == 5);
        expect("ThreadPark", it -> is(it, "parkedClass", Lock.class) && isIn(it, "main"));
        expect("ThreadSleep", it -> isIn(it, "contend") && it.getDuration("time").toMillis() == 30);
        expect("ThreadStart", it -> it.getThread("thread").getJavaName().equals("contender"));
        expect("ClassLoad", it -> is(it, "loadedClass", Late.class) && it.getString("definingClassLoader.name").equals("app"));
        expect("JavaExceptionThrow", it -> "planted".equals(it.getString("message")) && isIn(it, "main"));
        expect("FileWrite", it -> "data".equals(it.getString("path")) && it.getLong("bytesWritten") == 123);
        expect("FileRead", it -> "data".equals(it.getString("path")) && it.getLong("bytesRead") == 123);
        expect("SocketWrite", it -> it.getLong("bytesWritten") == 45 && isIn(it, "transfer"));
        expect("GarbageCollection", it -> it.getString("cause").equals("System.gc()"));
        expect("GCHeapSummary", it -> it.getString("when").equals("After GC") && it.getLong("heapUsed") > 0);
        expect("JVMInformation", it -> it.getLong("pid") == ProcessHandle.current().pid());
        expect("JavaThreadStatistics", it -> it.getLong("activeCount") > 0);
    }
}
// @stress 200000
