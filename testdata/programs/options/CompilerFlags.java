import java.nio.file.*;
import java.util.*;

/** Which methods are compiled under each flag, from the command line and from files. */
public class CompilerFlags {
    public static class Child {
        static int first(int x) { for (int i = 0; i < 3; i++) x = x * 31 + 1; return x; }
        static int second(int x) { for (int i = 0; i < 3; i++) x = x * 17 + 2; return x; }

        public static void main(String[] args) {
            int sum = 0;
            for (int i = 0; i < 300_000; i++) sum += first(i) + second(i);
            System.out.println("> " + sum);
        }
    }

    static void run(String... flags) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-Xbatch",
                "-XX:+PrintCompilation", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(flags));
        command.add(Child.class.getName());
        Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
        Set<String> seen = new TreeSet<>();
        for (String line : new String(child.getInputStream().readAllBytes()).split("\n")) {
            if (line.startsWith("> ") || line.startsWith("CompileCommand:")) seen.add(line);
            else if (line.contains("Child") && !line.matches(".*([Ee]xclud|made not).*")) {
                for (String name : List.of("first", "second")) if (line.contains(name)) seen.add(name);
            }
        }
        System.out.println(List.of(flags) + " " + seen + " " + child.waitFor());
    }

    public static void main(String[] args) throws Exception {
        run("-XX:TieredStopAtLevel=0");
        run("-XX:CompileCommand=exclude,*Child::first", "-XX:CompileCommand=dontinline,*Child.sec*");
        run("-XX:CompileCommand=quiet", "-XX:CompileOnly=CompilerFlags$Child::first");
        Files.writeString(Path.of("commands"), "quiet\n# A comment\ncompileonly *Child second (I)I\n");
        Files.writeString(Path.of("options"), "-Da='b c'\n\"-XX:CompileCommandFile=commands\"\n");
        run("-XX:VMOptionsFile=options");
        Files.writeString(Path.of("flags"), "# A comment\nTieredStopAtLevel=0\n");
        run("-XX:Flags=flags");
        Files.writeString(Path.of("options"), "-XX:VMOptionsFile=options");
        run("-XX:VMOptionsFile=options");
        run("-XX:VMOptionsFile=absent");
    }
}
