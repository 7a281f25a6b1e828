// Monitoring tools ask for a heap dump through the diagnostic bean.
import java.nio.file.*;

public class DumpHeap {
    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("dump"), file = folder.resolve("heap.hprof");
        try {
            java.lang.management.ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
                    .dumpHeap(file.toString(), true);
            System.out.println(Files.size(file) > 0);
        } finally {
            Files.deleteIfExists(file);
            Files.delete(folder);
        }
    }
}
// @stress 20000
