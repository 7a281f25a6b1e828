import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;

// Two threads use a mapped page that the file no longer has (a full disk under a sparse file gives the same fault).
// Each call of `put` is followed by a system call, by which time an error must have come.
public class LostMappedWrites {
    static volatile boolean done;

    public static void main(String[] args) throws Exception {
        Path file = Files.createTempFile(Path.of("."), "map", null);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            MappedByteBuffer map = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4096);
            channel.truncate(0);
            Thread reader = new Thread(() -> { while (!done) try { while (!done) try { map.get(0); Thread.yield(); } catch (InternalError e) { } } catch (InternalError e) { } });
            reader.setUncaughtExceptionHandler((t, e) -> { });
            reader.setDaemon(true);
            Thread.sleep(0);
            reader.start();
            long silent = 0;
            for (int i = 0; i < 2_000; i++) {
                try { map.put(8, (byte) 1); Thread.sleep(0); Thread.sleep(0); silent++; } catch (InternalError e) { }
            }
            done = true;
            reader.join();
            System.err.println(silent);
            System.out.println("writes lost without an error: " + (silent > 0));
        }
    }
}
