import java.io.*;
import java.nio.file.*;
import java.util.*;

/** Runs the `jdb` and the `jshell` of `java.home`, each of which debugs a further VM. */
public class DebuggerTools {
    public static class Target {
        static int square(int number) {
            int result = number * number;
            return result;
        }

        public static void main(String[] args) throws IOException {
            Files.writeString(Path.of("result"), square(3) + " on " + System.getProperty("java.vm.name"));
        }
    }

    static Process start(String tool, String... arguments) throws IOException {
        var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/" + tool));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command).redirectErrorStream(true).start();
    }

    /** Types a command, and prints the answer up to the prompt that follows it. */
    static void type(Process jdb, String command, String prompt) throws IOException {
        jdb.getOutputStream().write((command + "\n").getBytes());
        jdb.getOutputStream().flush();
        var answer = new StringBuilder();
        while (!answer.toString().endsWith(prompt)) {
            int next = jdb.getInputStream().read();
            if (next < 0) throw new EOFException(answer.toString());
            answer.append((char) next);
        }
        // Two threads of jdb print, so its prompts come anywhere.
        System.out.println("$ " + command);
        answer.toString().replaceAll("main\\[1] |> ", "").lines().filter(it -> it.contains("=") || it.contains("["))
            .map(it -> it.replaceAll(".*\"thread=main\", ", "").strip()).forEach(System.out::println);
    }

    public static void main(String[] args) throws Exception {
        String name = System.getProperty("java.vm.name");
        Process jdb = start("jdb", "-classpath", System.getProperty("java.class.path"), "DebuggerTools$Target");
        try {
            type(jdb, "stop in DebuggerTools$Target.square", "loaded.\n> ");
            type(jdb, "run", "bci=0\n\nmain[1] ");
            type(jdb, "next", "bci=4\n\nmain[1] ");
            for (String command : List.of("where", "locals", "set result = 10", "print DebuggerTools$Target.square(number + 1)")) {
                if (command.startsWith("print")) type(jdb, "clear DebuggerTools$Target.square", "main[1] ");
                type(jdb, command, "main[1] ");
            }
            type(jdb, "cont", "The application exited");
            System.out.println(Files.readString(Path.of("result")).replace(name, "this VM"));
        } finally {
            jdb.destroy();
        }

        Files.writeString(Path.of("script"), """
            System.out.println(System.getProperty("sun.java.command").split(" ")[0] + " on " + System.getProperty("java.vm.name"))
            /exit
            """);
        Process jshell = start("jshell", "-J-Djava.util.prefs.userRoot=.", "--no-startup", "script");
        jshell.getOutputStream().close();
        new String(jshell.getInputStream().readAllBytes()).lines().filter(it -> it.contains(" on "))
            .forEach(it -> System.out.println(it.replace(name, "this VM")));
        System.out.println("status " + jshell.waitFor());
    }
}
// @javac -g
// @stress 5000
