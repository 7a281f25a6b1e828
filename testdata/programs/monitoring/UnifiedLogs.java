import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import javax.management.ObjectName;

/** The files of -Xlog, and changing the logs while the VM runs. */
public class UnifiedLogs {
    static class Late {}

    static void expect(String file, String pattern) throws Exception {
        System.out.println(pattern + ": " + Files.readAllLines(Path.of(file)).stream().anyMatch(line -> line.matches(pattern)));
    }

    static void log(String... arguments) throws Exception {
        ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "vmLog",
                new Object[] {arguments}, new String[] {String[].class.getName()});
    }

    public static void main(String[] args) throws Exception {
        System.gc();
        String file = "gc-" + ProcessHandle.current().pid() + ".log";
        String start = "\\[\\d{4}-\\d\\d-\\d\\dT[\\d:.]{12}[+-]\\d{4}\\]\\[\\d+\\.\\d{3}s\\]";
        String change = "\\d+K\\(\\d+K\\)->\\d+K\\(\\d+K\\)";
        expect(file, start + "\\[gc,start *\\] GC\\(\\d+\\) Pause Full \\(System.gc\\(\\)\\)");
        expect(file, start + "\\[gc,heap *\\] GC\\(\\d+\\) DefNew: " + change + " Eden: " + change + " From: " + change);
        expect(file, start + "\\[gc *\\] GC\\(\\d+\\) Pause Full \\(System.gc\\(\\)\\) \\d+M->\\d+M\\(\\d+M\\) \\d+\\.\\d{3}ms");
        expect(file, start + "\\[gc,cpu *\\] GC\\(\\d+\\) User=[\\d.]+s Sys=[\\d.]+s Real=[\\d.]+s");

        log("what=class+load,safepoint", "output=late.log", "decorators=none");
        new Late();
        System.gc();
        System.gc();
        log("rotate");
        expect("late.log.0", "UnifiedLogs\\$Late source: file:.*");
        expect("late.log.0", "Safepoint \"\\w+\", Time since last: \\d+ ns, Reaching safepoint: \\d+ ns, .*Total: \\d+ ns.*");
        expect("late.log", "UnifiedLogs\\$Late .*");

        var memory = ManagementFactory.getMemoryMXBean();
        System.out.println("verbose: " + memory.isVerbose());
    }
}
// @flags -XX:+UseSerialGC -Xlog:gc*:file=gc-%p.log:time,uptime,tags
// @stress 100000
