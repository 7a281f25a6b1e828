import java.io.*;
import java.nio.file.*;
import java.util.*;
import javax.tools.ToolProvider;
import org.openjdk.jmh.runner.BenchmarkList;

/**
 * Compiles files of JMH benchmarks, each into a folder of its own, so that one which fails does not stop the others.
 * The arguments are the root of the sources, that of the folders, and the names of the files. Each folder gets a
 * `benchmarks.txt` if its file compiles, and then a `javac.log`. A line of the list has fields between tabs: a
 * benchmark's name, each flag for the VM, and each parameter as its name and values between unit separators.
 */
public class Prepare {
    public static void main(String[] arguments) throws IOException {
        for (String name : List.of(arguments).subList(2, arguments.length)) {
            Path folder = Files.createDirectories(Path.of(arguments[1], name));
            List<String> options = new ArrayList<>(List.of("-d", folder.toString(), "-sourcepath", arguments[0]));
            options.addAll(List.of("-processor", "org.openjdk.jmh.generators.BenchmarkProcessor", "-implicit:class"));
            options.addAll(List.of("-nowarn", "--enable-preview", "-source", "" + Runtime.version().feature()));
            options.addAll(List.of(System.getProperty("exports").split(" ")));
            options.add(Path.of(arguments[0], "org/openjdk/bench", name + ".java").toString());
            var log = new ByteArrayOutputStream();
            if (ToolProvider.getSystemJavaCompiler().run(null, log, log, options.toArray(String[]::new)) == 0) {
                Files.write(folder.resolve("benchmarks.txt"), list(folder, name));
            }
            Files.write(folder.resolve("javac.log"), log.toByteArray());
        }
    }

    static Set<String> list(Path folder, String name) throws IOException {
        Path file = folder.resolve("META-INF/BenchmarkList");
        Set<String> lines = new TreeSet<>();
        if (!Files.exists(file)) return lines;
        for (var entry : BenchmarkList.readBenchmarkList(new ByteArrayInputStream(Files.readAllBytes(file)))) {
            // JMH also lists a superclass, which has a file of its own.
            if (!entry.getUsername().startsWith("org.openjdk.bench." + name.replace('/', '.') + ".")) continue;
            List<String> fields = new ArrayList<>(List.of(entry.getUsername()));
            for (var flags : List.of(entry.getJvmArgsPrepend(), entry.getJvmArgs(), entry.getJvmArgsAppend())) {
                // An option and its value may be two arguments, or one with a space.
                String joined = String.join(" ", flags.orElse(List.of())).replaceAll("(--\\S+) +(?=[^- ])", "$1=");
                Arrays.stream(joined.split(" +")).filter(flag -> flag.startsWith("-")).forEach(fields::add);
            }
            new TreeMap<>(entry.getParams().orElse(Map.of()))
                .forEach((key, values) -> fields.add(key + "\u001f" + String.join("\u001f", values)));
            lines.add(String.join("\t", fields).replace('\n', ' '));
        }
        return lines;
    }
}
