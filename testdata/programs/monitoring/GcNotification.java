import java.lang.management.*;
import java.util.concurrent.*;
import javax.management.*;

/** What Micrometer, OpenTelemetry and Cassandra's GCInspector rely on to report pauses. */
public class GcNotification {
    public static void main(String[] args) throws Exception {
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        boolean extended = true;
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            extended &= bean instanceof com.sun.management.GarbageCollectorMXBean;
            ((NotificationEmitter) bean).addNotificationListener((n, h) -> seen.add(n.getType()), null, null);
        }
        System.gc();
        System.out.println("notification: " + seen.poll(60, TimeUnit.SECONDS));
        System.out.println("com.sun.management beans: " + extended);
        boolean afterGc = false;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans())
            afterGc |= pool.getType() == MemoryType.HEAP && pool.isCollectionUsageThresholdSupported();
        System.out.println("a heap pool has a threshold after collection: " + afterGc);
        System.out.println("compilation bean: " + (ManagementFactory.getCompilationMXBean() != null));
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        System.out.println("allocated bytes: " + threads.isThreadAllocatedMemorySupported());
        System.out.println("contention: " + threads.isThreadContentionMonitoringSupported());
    }
}
// @stress 20000
