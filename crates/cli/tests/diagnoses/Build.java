import java.nio.file.*;
import java.util.*;
import java.util.spi.ToolProvider;

/** Runs the JDK's tools for all scenarios in one VM. Each line of the input is a command, with tabs between words. */
public class Build {
    public static void main(String[] args) throws Exception {
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            String[] words = line.split("\t");
            var tool = ToolProvider.findFirst(words[0]).orElseThrow();
            if (tool.run(System.out, System.err, Arrays.copyOfRange(words, 1, words.length)) != 0) {
                throw new IllegalStateException(line);
            }
        }
    }
}
