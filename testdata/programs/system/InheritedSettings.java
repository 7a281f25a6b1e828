// A VM mends what its parent leaves it: a low soft limit on open files, and blocked signals. -Xrs runs no handler.
import java.io.*;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

public class InheritedSettings {
    /** Runs this class in another VM, behind a line of the shell. */
    static void run(String shell, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of("sh", "-c", shell + " \"$@\"", "sh"));
        command.addAll(List.of(ProcessHandle.current().info().command().orElseThrow(), "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        System.out.println("status " + builder.start().waitFor());
    }

    static void openFiles() throws Exception {
        List<InputStream> open = new ArrayList<>();
        while (open.size() < 600) open.add(new FileInputStream("/dev/null"));
        System.out.println("600 files are open");
        new ProcessBuilder("sh", "-c", "[ $(ulimit -Sn) = $(ulimit -Hn) ] && echo a child has the hard limit").inheritIO().start().waitFor();
    }

    static void blockedSignals() throws Exception {
        try (FileChannel file = FileChannel.open(Files.write(Path.of("mapped"), new byte[1]), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MappedByteBuffer map = file.map(FileChannel.MapMode.READ_WRITE, 0, 1);
            file.truncate(0);
            map.put(0, (byte) 1);
            for (int i = 0; i < 100; i++) Thread.sleep(1);
        } catch (InternalError e) {
            System.out.println("the fault is survived");
        }
        Process child = new ProcessBuilder("sleep", "60").start();
        child.destroy();
        System.out.println("a child ends with " + child.waitFor());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
        new ProcessBuilder("sh", "-c", "kill -TERM " + ProcessHandle.current().pid()).start().waitFor();
        Thread.sleep(60_000);
    }

    static void reducedSignals() throws Exception {
        var signal = new sun.misc.Signal("USR1");
        Semaphore handled = new Semaphore(0);
        sun.misc.Signal.handle(signal, it -> handled.release());
        sun.misc.Signal.raise(signal);
        System.out.println("handled: " + handled.tryAcquire(200, TimeUnit.MILLISECONDS));
    }

    public static void main(String[] args) throws Exception {
        switch (args.length == 0 ? "" : args[0]) {
            case "files" -> openFiles();
            case "signals" -> blockedSignals();
            case "reduced" -> reducedSignals();
            default -> {
                run("ulimit -Sn 128; exec", "InheritedSettings", "files");
                run("exec env --block-signal=TERM,INT,HUP,QUIT,BUS", "InheritedSettings", "signals");
                run("exec", "-Xrs", "InheritedSettings", "reduced");
            }
        }
    }
}
