import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.ReentrantLock;

/** What the home's tools say about this very process. */
public class ToolsAttach {
    static class Counted {}
    static class Subclass extends Counted {}

    static final Object[] KEPT = {new Counted(), new Counted(), new Counted(), new Subclass()};
    static final ReentrantLock LOCK = new ReentrantLock();
    static final String PID = "" + ProcessHandle.current().pid();

    static String run(String tool, String... args) throws Exception {
        List<String> line = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", tool).toString()));
        line.addAll(List.of(args));
        // A pipe could fill while this VM is stopped for the tool.
        new ProcessBuilder(line).redirectErrorStream(true).redirectOutput(Path.of("output").toFile()).start().waitFor();
        return Files.readString(Path.of("output"));
    }

    static void expect(String output, String... patterns) {
        for (String pattern : patterns) {
            boolean found = java.util.regex.Pattern.compile(pattern).matcher(output).find();
            System.out.println(pattern + (found ? "" : " is not in " + output));
        }
    }

    public static void main(String[] args) throws Exception {
        LOCK.lock();
        Files.write(Path.of("commands"), List.of("VM.command_line", "VM.uptime", "VM.classloaders show-classes=true",
                "VM.classloader_stats", "VM.class_hierarchy -s ToolsAttach$Counted", "GC.class_histogram", "Thread.print -l",
                "VM.set_flag HeapDumpPath elsewhere", "VM.flags", "help GC.heap_dump", "GC.heap_dump \"a b.hprof\"", "GC.heap_dump \"a b.hprof\""));
        expect(run("jcmd", PID, "-f", "commands"), "jvm_args: .*-Dmarked=yes", "java_command: ToolsAttach", "\\d+\\.\\d{3} s",
                "\\+-- \"app\", jdk.internal.loader.ClassLoaders\\$AppClassLoader", "<boot class loader>",
                "\\|--ToolsAttach\\$Counted/0x\\w+\\n\\|  \\|--ToolsAttach\\$Subclass/0x", ": +3 +\\d+  ToolsAttach\\$Counted\\n",
                "Locked ownable synchronizers:\\n\\t- <0x\\w+> \\(a java.util.concurrent.locks.ReentrantLock\\$NonfairSync\\)",
                "-XX:HeapDumpPath=elsewhere", "Syntax ?: GC.heap_dump \\[options\\] <filename>",
                "Heap dump file created \\[\\d+ bytes", "Unable to create a b.hprof: File exists");
        expect(run("jcmd", PID, "GC.heap_dump"), "The argument 'filename' is mandatory");
        run("jinfo", "-flag", "+HeapDumpOnOutOfMemoryError", PID);
        expect(run("jinfo", "-flag", "HeapDumpOnOutOfMemoryError", PID), "-XX:\\+HeapDumpOnOutOfMemoryError");
        expect(run("jmap", "-dump:live,gz=1,file=z.hprof.gz", PID), "Heap dump file created");
        expect(run("jps"), "\\d+ Jps\\n");
        expect(run("jcmd", PID, "JVMTI.agent_load", "/absent.so"), "/absent.so");
        expect(run("jstat", "-class", PID), "Time *\\n.* \\d+\\.\\d\\d\\n");
        expect(run("jstat", "-compiler", PID), "FailedMethod\\n( +\\d+){3} +\\d+\\.\\d\\d +\\d ");
        expect(run("jstat", "-gccause", PID), "LGCC.*\\n.* (Heap Dump Initiated GC|Allocation Failure) +No GC");
    }
}
// @flags -Dmarked=yes
// @stress 100000
