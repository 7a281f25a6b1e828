// Large objects that die young cost no collection of the old generation.
import java.lang.management.*;
import java.util.*;

public class ShortLivedBuffers {
    static volatile byte[] buffer;

    static long fullCollections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
            .filter(it -> it.getName().matches("G1 Old.*|MarkSweep.*|Full.*")).mapToLong(it -> it.getCollectionCount()).sum();
    }

    public static void main(String[] args) {
        Map<Integer, String> cache = new HashMap<>();
        for (int i = 0; i < 20_000; i++) cache.put(i * 0x9e3779b1, "value " + i);
        System.gc();
        long before = fullCollections();
        for (int request = 0; request < 200; request++) buffer = new byte[5 << 20];
        System.out.println(cache.size() + " entries; more than 3 full collections: " + (fullCollections() - before > 3));
    }
}
// @flags -Xmx128m -XX:+UseG1GC
// @stress 50000
