// The count of processors follows the control group's quota, rounded up, and the affinity, as they change.
import java.nio.file.*;

public class ProcessorLimits {
    static void write(String name, String text) throws Exception {
        Path file = Path.of(name).toAbsolutePath();
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
    }

    static void show(String quota, int affinity) throws Exception {
        write("sys/fs/cgroup/cpu.max", quota + " 100000\n");
        write("affinity", "x".repeat(affinity));
        // A quota is read again after 20 ms.
        Thread.sleep(50);
        System.out.println(quota + " on " + affinity + ": " + Runtime.getRuntime().availableProcessors());
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0 && args[0].equals("sizes")) {
            show("10000", 2);
            System.out.println("heap above the limit's share: " + (Runtime.getRuntime().maxMemory() > 130 << 20));
            return;
        }
        if (args.length > 0) {
            show("150000", 2);
            show("10000", 2);
            show("max", 2);
            show("800000", 2);
            show("150000", 1);
            return;
        }
        write("proc/self/cgroup", "0::/\n");
        write("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup ro,nosuid - cgroup2 cgroup2 rw\n");
        write("proc/cgroups", "#subsys_name\thierarchy\tnum_cgroups\tenabled\ncpuset\t0\t1\t1\ncpu\t0\t1\t1\ncpuacct\t0\t1\t1\nmemory\t0\t1\t1\npids\t0\t1\t1\n");
        write("sys/fs/cgroup/cgroup.controllers", "cpuset cpu memory pids\n");
        write("sys/fs/cgroup/memory.max", "max\n");
        write("sys/fs/cgroup/cpu.max", "max 100000\n");
        run("-XX:+UseContainerSupport", "changes");
        write("sys/fs/cgroup/memory.max", (256 << 20) + "\n");
        write("affinity", "xx");
        run("-XX:+UseContainerSupport", "sizes");
        run("-XX:-UseContainerSupport", "sizes");
    }

    static void run(String flag, String mode) throws Exception {
        String classes = System.getProperty("java.class.path");
        var child = new ProcessBuilder(ProcessHandle.current().info().command().orElseThrow(), flag, "-cp", classes, "ProcessorLimits", mode);
        child.environment().put("LD_PRELOAD", classes + "/libProcessorLimits.so");
        child.environment().put("JAVA_HOME", System.getProperty("java.home"));
        int status = child.inheritIO().start().waitFor();
        if (status != 0) System.exit(status);
    }
}
