import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;

/** A cleaner of caches or of temporary files works beside a running VM, again and again. */
public class CacheCleaned {
    static Path throwaway = Path.of("throwaway").toAbsolutePath();
    static String home = System.getProperty("java.home");

    static void clean(boolean onlyLinks) throws IOException {
        try (var all = Files.walk(throwaway)) {
            for (Path path : all.sorted(Comparator.reverseOrder()).toList()) {
                if (onlyLinks ? throwaway.relativize(path).toString().matches(".*/(lib|conf)(/.*)?") : !path.equals(throwaway)) Files.delete(path);
            }
        }
    }

    static void show(String what, Callable<Object> work) throws Exception {
        clean(false);
        System.out.println(what + ": " + work.call());
    }

    static int run(ProcessBuilder builder, String java, String... arguments) throws Exception {
        builder.command(java, "-cp", System.getProperty("java.class.path"), "CacheCleaned").command().addAll(List.of(arguments));
        return builder.inheritIO().start().waitFor();
    }

    static void work() throws Exception {
        show("time zone", () -> java.time.ZoneId.of("Europe/Oslo"));
        show("cipher", () -> javax.crypto.Cipher.getInstance("AES").getAlgorithm());
        show("logging", () -> java.util.logging.LogManager.getLogManager().getProperty("handlers"));
        show("native library", () -> java.lang.management.ManagementFactory.getRuntimeMXBean().getSpecName());
        show("image", () -> Files.exists(Path.of(java.net.URI.create("jrt:/java.base/java/lang/Object.class"))));
        show("file", () -> new File(home, "conf/logging.properties").isFile());
        show("path", () -> Files.size(Path.of(home, "lib/modules")) > 0);
        show("stream", () -> new FileInputStream(home + "/release").read() > 0);
        clean(true);
        System.out.println("after a part has gone: " + Files.isReadable(Path.of(home, "conf/logging.properties")));
        show("child process", () -> new ProcessBuilder("true").start().waitFor());
        show("child VM", () -> run(new ProcessBuilder(), home + "/bin/java", "child", System.getProperty("java.vm.name")));
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 2) {
            show("the same VM", () -> args[1].equals(System.getProperty("java.vm.name")));
            show("its time zone", () -> java.time.ZoneId.of("Europe/Oslo"));
            show("its file", () -> new File(home, "bin/java").canExecute());
        } else if (args.length == 1) {
            work();
        } else {
            for (String variable : List.of("XDG_CACHE_HOME", "TMPDIR")) {
                System.out.println(variable);
                var builder = new ProcessBuilder();
                builder.environment().keySet().removeAll(List.of("HOME", "XDG_CACHE_HOME"));
                builder.environment().putAll(Map.of("JAVA_HOME", home, variable, Files.createDirectories(throwaway).toString()));
                run(builder, ProcessHandle.current().info().command().orElseThrow(), "work");
            }
        }
    }
}
