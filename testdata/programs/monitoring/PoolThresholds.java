import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

/** Thresholds fire when they are crossed, and a collection's notification has the true figures. */
public class PoolThresholds {
    static final int SIZE = 20 << 20;
    static byte[] kept;

    public static void main(String[] args) throws Exception {
        MemoryPoolMXBean old = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(it -> it.getType() == MemoryType.HEAP && it.isUsageThresholdSupported()).findAny().get();
        BlockingQueue<Notification> usage = new LinkedBlockingQueue<>(), collection = new LinkedBlockingQueue<>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((note, back) ->
                (note.getType().equals(MemoryNotificationInfo.MEMORY_THRESHOLD_EXCEEDED) ? usage : collection).add(note), null, null);
        old.setUsageThreshold(SIZE);
        old.setCollectionUsageThreshold(SIZE);
        for (int round = 1; round <= 2; round++) {
            kept = new byte[SIZE];
            System.gc();
            var info = MemoryNotificationInfo.from((CompositeData) usage.take().getUserData());
            System.out.println("crossing " + info.getCount() + ": " + (info.getUsage().getUsed() >= SIZE) + " " + info.getPoolName().equals(old.getName()));
            System.out.println(collection.take().getType() + " " + (old.getCollectionUsage().getUsed() >= SIZE));
            kept = null;
            System.gc();
            while (old.isUsageThresholdExceeded() || old.isCollectionUsageThresholdExceeded()) Thread.sleep(10);
            System.out.println("peak remains: " + (old.getPeakUsage().getUsed() >= SIZE));
        }

        kept = new byte[SIZE];
        System.gc();
        BlockingQueue<GarbageCollectionNotificationInfo> heard = new LinkedBlockingQueue<>();
        for (var bean : ManagementFactory.getGarbageCollectorMXBeans())
            ((NotificationEmitter) bean).addNotificationListener((note, back) -> {
                var info = GarbageCollectionNotificationInfo.from((CompositeData) note.getUserData());
                if (info.getGcCause().equals("System.gc()") && info.getGcInfo().getMemoryUsageAfterGc().get(old.getName()).getUsed() < SIZE) heard.add(info);
            }, null, null);
        old.setUsageThreshold(0);
        kept = null;
        System.gc();
        var info = heard.take();
        System.out.println(info.getGcAction() + ", pools: " + (info.getGcInfo().getMemoryUsageBeforeGc().size() == ManagementFactory.getMemoryPoolMXBeans().size()));
        System.out.println("in order: " + (info.getGcInfo().getStartTime() <= info.getGcInfo().getEndTime()));
    }
}
// @flags -Xmx128m -XX:+UseSerialGC
// @stress 100000
