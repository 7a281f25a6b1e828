// The beans for the runtime, classes, memory and the system, and every attribute that the platform server offers.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.file.Path;
import javax.management.*;

public class PlatformBeans {
    public static class Transient {}

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(it -> it.getCollectionCount()).sum();
    }

    static WeakReference<Class<?>> loadTransient() throws Exception {
        try (var loader = new URLClassLoader(new URL[] {Path.of(System.getProperty("java.class.path")).toUri().toURL()}, null)) {
            return new WeakReference<>(loader.loadClass("PlatformBeans$Transient"));
        }
    }

    public static void main(String[] args) throws Exception {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        long age = System.currentTimeMillis() - runtime.getStartTime();
        System.out.println("runtime " + runtime.getInputArguments().contains("-Dgiven=yes") + " "
                + (runtime.getPid() == ProcessHandle.current().pid()) + " " + (age >= 0 && age < 3_600_000) + " "
                + (runtime.getUptime() > 0) + " " + runtime.getManagementSpecVersion().matches("[34].0"));

        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long total = classes.getTotalLoadedClassCount(), unloaded = classes.getUnloadedClassCount(), before = collections();
        for (var type = loadTransient(); type.get() != null; ) System.gc();
        System.out.println("classes " + (classes.getTotalLoadedClassCount() > total) + " "
                + (classes.getUnloadedClassCount() > unloaded) + " " + (classes.getLoadedClassCount() > 300) + " " + classes.isVerbose());

        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        byte[] held = new byte[16 << 20];
        long used = memory.getHeapMemoryUsage().getUsed();
        System.out.println("memory " + (used >= held.length) + " " + (collections() > before) + " "
                + (memory.getHeapMemoryUsage().getMax() == Runtime.getRuntime().maxMemory()) + " " + (memory.getNonHeapMemoryUsage().getUsed() > 0));
        held = null;
        System.gc();
        var pools = ManagementFactory.getMemoryPoolMXBeans().stream().filter(it -> it.getType() == MemoryType.HEAP).toList();
        System.out.print("pools " + (pools.stream().mapToLong(it -> it.getPeakUsage().getUsed()).sum() >= 16 << 20));
        pools.forEach(MemoryPoolMXBean::resetPeakUsage);
        System.out.println(" " + (pools.stream().mapToLong(it -> it.getPeakUsage().getUsed()).sum() < 16 << 20) + " "
                + pools.stream().allMatch(it -> it.getCollectionUsage().getUsed() < 16 << 20 && it.getMemoryManagerNames().length > 0));

        var system = (com.sun.management.UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        System.out.println("system " + (system.getAvailableProcessors() == Runtime.getRuntime().availableProcessors()) + " "
                + (system.getTotalMemorySize() > 0) + " " + (system.getOpenFileDescriptorCount() >= 3));

        var diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        System.out.println(diagnostic.getVMOption("MaxHeapSize").getValue() + " " + diagnostic.getVMOption("UseCompressedOops").getValue());
        try {
            diagnostic.getVMOption("NoSuchOption");
        } catch (IllegalArgumentException e) {
            System.out.println(e.getMessage());
        }

        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        int read = 0;
        for (ObjectName name : server.queryNames(null, null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                    read++;
                } catch (RuntimeMBeanException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) throw e;
                }
            }
        }
        System.out.println("server " + (read > 100) + " " + server.getAttribute(new ObjectName("java.lang:type=Memory"), "Verbose"));
    }
}
// @flags -Dgiven=yes -Xmx128m
// @stress 2000
