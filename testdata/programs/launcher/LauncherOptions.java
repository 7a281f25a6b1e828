import java.nio.file.*;
import java.util.*;

/** The launcher's options that print or check something instead of running the program. */
public class LauncherOptions {
    static class Loud {
        static { System.out.println("initialized"); }

        public static void main(String[] args) { System.out.println("ran"); }
    }

    /** Prints the exit status, and which of the texts, separated by bars, the output has. */
    static void run(String line, String texts) throws Exception {
        var builder = new ProcessBuilder(System.getProperty("java.home") + "/bin/java").redirectErrorStream(true);
        builder.command().addAll(List.of(line.split(" ")));
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        Process java = builder.start();
        String output = new String(java.getInputStream().readAllBytes());
        System.out.println(line + ": " + java.waitFor() + " " + Arrays.stream(texts.split("\\|")).filter(output::contains).toList());
    }

    public static void main(String[] args) throws Exception {
        run("--dry-run LauncherOptions$Loud", "initialized|ran");
        run("--dry-run Absent", "Could not find or load main class");
        run("--dry-run java.lang.Object", "Main method not found");
        run("--validate-modules", "java.base");
        run("--validate-modules -m absent", "Module absent not found");
        Files.writeString(Files.createDirectory(Path.of("mods")).resolve("bad.jar"), "no jar");
        run("--validate-modules -p mods", "bad.jar");
        run("--list-modules -version", "java.base|Runtime Environment");
        run("-version --list-modules", "java.base|Runtime Environment");
        run("--show-module-resolution --limit-modules java.xml -version", "root java.xml");
        run("-XshowSettings:properties -XshowSettings:vm", "Property settings|VM settings");
        run("--add-exports= -version", "--add-exports= requires modules");
        run("--add-reads -version", "--add-reads requires modules");
        run("-mx64m LauncherOptions$Loud", "ran");
        var full = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "--full-version").start();
        System.out.println(new String(full.getInputStream().readAllBytes()).endsWith(" " + Runtime.version() + "\n"));
    }
}
