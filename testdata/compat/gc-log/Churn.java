import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.*;

public class Churn {
    public static void main(String[] args) throws Exception {
        byte[][] kept = new byte[1000][];
        for (int i = 0; i < 100_000; i++) kept[i % kept.length] = new byte[5000];
        var collectors = ManagementFactory.getGarbageCollectorMXBeans();
        System.gc();
        long count = collectors.stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
        Files.writeString(Path.of("count"), count + " " + kept.length);
    }
}
