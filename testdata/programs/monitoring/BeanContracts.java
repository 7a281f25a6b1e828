import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.File;
import java.lang.management.*;
import java.util.concurrent.Callable;
import javax.management.*;

public class BeanContracts {
    static void show(String what, Callable<Object> question) {
        try { System.out.println(what + ": " + question.call()); }
        catch (Throwable e) { System.out.println(what + ": " + e.getClass().getName()); }
    }

    public static void main(String[] args) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        var diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        var server = ManagementFactory.getPlatformMBeanServer();
        show("compiler bean", () -> ManagementFactory.getCompilationMXBean() != null);
        show("a listener hears of System.gc()", () -> {
            var heard = new java.util.concurrent.CountDownLatch(1);
            for (var it : ManagementFactory.getGarbageCollectorMXBeans()) ((NotificationEmitter) it).addNotificationListener((n, h) -> heard.countDown(), null, null);
            System.gc();
            return heard.await(60, java.util.concurrent.TimeUnit.SECONDS);
        });
        show("extended collector beans", () -> ManagementFactory.getPlatformMXBeans(com.sun.management.GarbageCollectorMXBean.class).size() > 0);
        show("a heap pool has a threshold", () -> ManagementFactory.getMemoryPoolMXBeans().stream().anyMatch(p -> p.getType() == MemoryType.HEAP && p.isUsageThresholdSupported()));
        show("allocated bytes", () -> threads.getCurrentThreadAllocatedBytes() > 0);
        show("contention times", () -> { threads.setThreadContentionMonitoringEnabled(true); return true; });
        show("committed heap reaches -Xms", () -> Runtime.getRuntime().totalMemory() >= 60 << 20);
        show("initial heap", () -> ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getInit() >> 20);
        show("option that was given", () -> diagnostic.getVMOption("MaxDirectMemorySize").getValue());
        show("origin of -Xmx", () -> diagnostic.getVMOption("MaxHeapSize").getOrigin());
        show("diagnostic options", () -> diagnostic.getDiagnosticOptions().size() > 0);
        show("heap dump", () -> { diagnostic.dumpHeap("beans.hprof", true); return new File("beans.hprof").delete(); });
        show("diagnostic commands", () -> server.isRegistered(new ObjectName("com.sun.management:type=DiagnosticCommand")));
        show("direct buffers count as the VM's non-heap use", () -> {
            long before = ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed();
            var buffer = java.nio.ByteBuffer.allocateDirect(100 << 20);
            return ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed() - before > buffer.capacity() / 2;
        });
    }
}
// @flags -Xms64m -Xmx128m -XX:MaxDirectMemorySize=200m
// @stress 20000
