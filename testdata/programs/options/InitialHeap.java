import java.lang.management.ManagementFactory;
import java.nio.file.*;

public class InitialHeap {
    static boolean holdsIt() throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(it -> it.startsWith("RssAnon")).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", "")) > 120 << 10 && Runtime.getRuntime().totalMemory() > 120 << 20;
    }

    public static void main(String[] args) throws Exception {
        System.out.println("at the start: " + holdsIt());
        byte[][] garbage = new byte[100][1 << 20];
        garbage = null;
        System.gc();
        System.out.println("after a collection: " + holdsIt());
        System.out.println(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getInit() >> 20);
    }
}
// @flags -Xms128m -Xmx256m -XX:+AlwaysPreTouch
// @stress 5000
