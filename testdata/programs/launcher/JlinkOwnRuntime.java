import java.nio.file.*;
import java.util.spi.ToolProvider;

/** On a JDK without a jmods folder, jlink copies and checks the files below java.home. */
public class JlinkOwnRuntime {
    public static void main(String[] args) throws Exception {
        int status = ToolProvider.findFirst("jlink").orElseThrow()
                .run(System.err, System.err, "--add-modules", "java.base", "--output", "runtime");
        System.out.println("jlink status " + status);
        var java = new ProcessBuilder("runtime/bin/java", "--list-modules").start();
        System.out.println(new String(java.getInputStream().readAllBytes()).replaceAll("@.*", "").trim());
    }
}
// @min-jdk 25
// @stress 200000
