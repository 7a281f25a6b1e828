import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.concurrent.*;
import java.util.regex.Pattern;
import javax.management.ObjectName;

/** The diagnostic commands about finalizers, compiled code and the process. */
public class ProcessCommands {
    static final CountDownLatch FINALIZING = new CountDownLatch(1);
    static final Semaphore NEVER = new Semaphore(0);
    static Object[] kept;

    static class Stuck {
        @Override
        @SuppressWarnings("removal")
        protected void finalize() {
            FINALIZING.countDown();
            NEVER.acquireUninterruptibly();
        }
    }

    static String run(String operation, String... arguments) throws Exception {
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"),
                operation, arguments.length == 0 ? null : new Object[] {arguments},
                arguments.length == 0 ? null : new String[] {String[].class.getName()});
    }

    static void expect(String output, String... patterns) {
        for (String pattern : patterns) {
            System.out.println(pattern + (Pattern.compile(pattern).matcher(output).find() ? "" : " is not in " + output));
        }
    }

    static int hot(int seed) {
        for (int i = 0; i < 1000; i++) seed = seed * 31 + i;
        return seed;
    }

    public static void main(String[] args) throws Exception {
        expect(run("gcFinalizerInfo"), "No instances waiting for finalization found");
        kept = new Object[] {new Stuck(), new Stuck(), new Stuck(), new Stuck()};
        kept = null;
        System.gc();
        FINALIZING.await();
        while (!run("gcFinalizerInfo").contains(" 3  ")) Thread.sleep(10);
        expect(run("gcFinalizerInfo"), "\\n +3  ProcessCommands\\$Stuck\\n");

        Path map = Path.of("code-" + ProcessHandle.current().pid());
        do {
            for (int i = 0; i < 1000; i++) hot(i);
            run("compilerPerfmap", "code-%p");
        } while (!Files.readString(map).contains("hot"));
        expect(Files.readString(map), "(?m)^(0x)?\\p{XDigit}+ (0x)?\\p{XDigit}+ .*ProcessCommands[.:]+hot");
        expect(run("compilerPerfmap", "absent/map"), "Failed to create absent/map for perf map");

        expect(run("vmInfo"), "java_command: ProcessCommands", "Signal Handlers:", "SIGSEGV: ", "Dynamic libraries:");
        expect(run("vmMetaspace", "show-loaders", "show-classes", "scale=1"), "MaxMetaspaceSize: 536870912", "ProcessCommands\\$Stuck");
        expect(run("systemNativeHeapInfo"), "<malloc version=", "</malloc>");
        expect(run("systemDumpMap", "-F=map.txt"), "Memory map dumped to \".*/map.txt\"");
        expect(Files.readString(Path.of("map.txt")), "(?m)^0x\\w+-0x\\w+ +\\d+ r-xp +\\d+ .*libjava.so", "JAVAHEAP", "CODE");
    }
}
// @flags -XX:MaxMetaspaceSize=512m -XX:NativeMemoryTracking=summary
// @min-jdk 25
// @stress 100000
