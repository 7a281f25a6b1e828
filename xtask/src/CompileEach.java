import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;

/**
 * Runs javac once for each job in a file, all in one JVM. A job is a line: javac's arguments with tabs between them.
 * The exit status is 1 if any job failed.
 */
public class CompileEach {
    public static void main(String[] args) throws Exception {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        boolean failed = false;
        for (String job : Files.readAllLines(Path.of(args[0]))) {
            failed |= javac.run(System.err, System.err, job.split("\t")) != 0;
        }
        System.exit(failed ? 1 : 0);
    }
}
