// mlockall makes each accessible mapping resident, so the heap's reservation must not be one.
import java.nio.file.*;

public class LockableMemory {
    public static void main(String[] args) throws Exception {
        long accessible = 0;
        for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
            String[] fields = line.split("[- ]", 3);
            if (!fields[2].startsWith("---")) accessible += Long.parseUnsignedLong(fields[1], 16) - Long.parseUnsignedLong(fields[0], 16);
        }
        System.out.println("under 1500 MB are accessible: " + (accessible < 1500L << 20));
    }
}
// @flags -Xmx2g
