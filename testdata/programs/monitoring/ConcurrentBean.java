import java.lang.management.*;

/** A collection of the old generation that runs beside the program has a bean of its own. */
public class ConcurrentBean {
    public static void main(String[] args) throws Exception {
        GarbageCollectorMXBean concurrent = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(bean -> bean.getName().contains("Concurrent")).findFirst().orElseThrow();
        long before = concurrent.getCollectionCount();
        System.gc();
        System.out.println("counted: " + (concurrent.getCollectionCount() > before));
    }
}
// @flags -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent
// @min-jdk 21
// @stress 100000
