import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.zip.CRC32;
import org.eclipse.jdt.core.compiler.batch.BatchCompiler;

public class Compile implements Callable<String> {
    static final String ARGUMENTS = "-17 -g -nowarn -proc:none -encoding UTF-8 -cp jars/commons-codec.jar -d out"
        + " built/org/apache/commons/codec/binary built/org/apache/commons/codec/language";

    public String call() throws Exception {
        StringWriter messages = new StringWriter();
        if (!BatchCompiler.compile(ARGUMENTS, new PrintWriter(messages), new PrintWriter(messages), null)) {
            throw new AssertionError(messages);
        }
        CRC32 checksum = new CRC32();
        int classes = 0;
        try (var files = Files.walk(Path.of("out"))) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                checksum.update(Files.readAllBytes(file));
                Files.delete(file);
                classes++;
            }
        }
        return classes + " classes, " + checksum.getValue();
    }
}
