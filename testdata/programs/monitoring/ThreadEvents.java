import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import jdk.jfr.Recording;
import jdk.jfr.consumer.*;

/** Who has started a thread, and the monitor events of platform and virtual threads. */
public class ThreadEvents {
    static class Lock {}

    /** Of an unmounted thread, HotSpot records no entry, and a wait with the carrier's stack. */
    static final boolean IS_IJEN = System.getProperty("java.vm.name").contains("ijen");

    static void contend(Thread.Builder builder) throws Exception {
        Lock lock = new Lock();
        Thread thread;
        synchronized (lock) {
            thread = builder.start(() -> {
                synchronized (lock) {
                    try {
                        lock.wait(20);
                    } catch (InterruptedException e) {
                        throw new AssertionError(e);
                    }
                }
            });
            while (thread.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        }
        thread.join();
    }

    static boolean isUnder(RecordedEvent event, String method) {
        return event.getStackTrace().getFrames().stream().anyMatch(frame -> frame.getMethod().getName().contains(method));
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            for (String type : List.of("JavaMonitorEnter", "JavaMonitorWait", "ThreadStart", "VirtualThreadPinned")) {
                recording.enable("jdk." + type).withThreshold(Duration.ZERO).withStackTrace();
            }
            recording.start();
            contend(Thread.ofPlatform().name("platform"));
            contend(Thread.ofVirtual().name("virtual"));
            recording.dump(Path.of("run.jfr"));
        }
        Set<String> lines = new TreeSet<>();
        for (RecordedEvent event : RecordingFile.readAllEvents(Path.of("run.jfr"))) {
            String type = event.getEventType().getName();
            if (type.equals("jdk.ThreadStart")) {
                if (!event.getThread("thread").getJavaName().equals("platform")) continue;
                lines.add("started by " + event.getThread("parentThread").getJavaName() + " " + isUnder(event, "contend"));
            } else if (type.equals("jdk.VirtualThreadPinned")) {
                if (event.getString("blockingOperation").equals("Object.wait")) lines.add("pinned");
            } else if (event.getClass("monitorClass").getName().endsWith("$Lock")) {
                String timeout = event.hasField("timedOut") ? " " + event.getDuration("timeout") + " " + event.getBoolean("timedOut") : "";
                lines.add(type + " " + event.getThread().getJavaName() + timeout);
                if (IS_IJEN && !isUnder(event, "lambda$contend")) lines.add("the stack is wrong");
            }
        }
        if (lines.remove("jdk.JavaMonitorEnter virtual") != IS_IJEN) lines.add("the virtual thread's entry is wrong");
        lines.forEach(System.out::println);
    }
}
// @min-jdk 25
// @stress 200000
