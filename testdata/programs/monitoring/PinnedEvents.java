import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Recording;
import jdk.jfr.consumer.*;

/** A virtual thread that parks in an initializer holds its carrier, and the event names it. */
public class PinnedEvents {
    static class Slow {
        // The event may be much shorter than this, so it has no threshold.
        static { LockSupport.parkNanos(20_000_000); }
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.VirtualThreadPinned").withThreshold(Duration.ZERO).withStackTrace();
            recording.start();
            Thread.ofVirtual().name("pinned").start(() -> new Slow()).join();
            Thread.ofVirtual().name("free").start(() -> LockSupport.parkNanos(20_000_000)).join();
            recording.dump(Path.of("run.jfr"));
        }
        for (RecordedEvent event : RecordingFile.readAllEvents(Path.of("run.jfr"))) {
            boolean isInInitializer = event.getStackTrace().getFrames().stream()
                    .anyMatch(frame -> frame.getMethod().getName().equals("<clinit>"));
            System.out.println(event.getThread().getJavaName() + " " + event.getThread().isVirtual() + " " + isInInitializer);
        }
    }
}
// @min-jdk 21
// @stress 200000
