import java.nio.file.*;
import java.util.*;

/** The home's own tools, aimed at this very process. */
public class AttachCommands {
    static String run(String tool, String... args) throws Exception {
        List<String> line = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", tool).toString()));
        line.addAll(List.of(args));
        return new String(new ProcessBuilder(line).redirectErrorStream(true).start().getInputStream().readAllBytes());
    }

    public static void main(String[] args) throws Exception {
        String pid = "" + ProcessHandle.current().pid();
        Path counters = Path.of("/tmp", "hsperfdata_" + System.getProperty("user.name"), pid);
        while (!Files.exists(counters)) Thread.sleep(10);
        System.out.println("jps lists it: " + run("jps").contains(pid + " AttachCommands"));
        System.out.println("jstat -gcutil: " + run("jstat", "-gcutil", pid).contains("YGC"));
        System.out.println("jmap -histo: " + run("jmap", "-histo", pid).contains("java.lang.String"));
        System.out.println("jstack gives native ids: " + run("jstack", pid).contains("nid="));
        for (String command : List.of("help", "VM.version", "VM.flags", "GC.heap_info", "ManagementAgent.status"))
            System.out.println("jcmd " + command + ": " + !run("jcmd", pid, command).contains("does not support"));
    }
}
// @stress 20000
