// Child processes: pipes, environment, redirection, exit status, signals and handles.
import java.io.*;
import java.nio.file.*;
import java.util.List;

public class ChildProcesses {
    static ProcessBuilder shell(String script) {
        return new ProcessBuilder("/bin/sh", "-c", script);
    }

    static String output(Process process) throws Exception {
        return new String(process.getInputStream().readAllBytes()).trim() + " -> " + process.waitFor();
    }

    public static void main(String[] args) throws Exception {
        var builder = shell("read line; echo $line $WORD; echo err >&2; exit 3").redirectErrorStream(true);
        builder.environment().put("WORD", "world");
        Process process = builder.start();
        try (var in = process.getOutputStream()) {
            in.write("hello\n".getBytes());
        }
        System.out.println(output(process));

        Files.createDirectory(Path.of("inner"));
        shell("echo ${PWD##*/}").directory(new File("inner")).redirectOutput(new File("out")).start().waitFor();
        System.out.print(Files.readString(Path.of("out")));
        System.out.println(output(ProcessBuilder.startPipeline(List.of(shell("echo abc"), shell("tr a-c A-C"))).get(1)));
        // A child must not inherit an ignored SIGPIPE.
        System.out.println(output(shell("kill -PIPE $$; echo survived").start()));

        Process waiting = shell("read line").start();
        System.out.println(waiting.isAlive() + " " + waiting.toHandle().parent().get().equals(ProcessHandle.current()));
        waiting.toHandle().destroy();
        System.out.println(waiting.onExit().get().exitValue());
        try {
            new ProcessBuilder("./absent").start();
        } catch (IOException e) {
            System.out.println(e.getMessage().contains("No such file or directory"));
        }
    }
}
