import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.file.*;

/** A patch of java.base may give Object another method in place of `finalize`. */
public class PatchedObject {
    public static void main(String[] args) throws Exception {
        String object = new String(Object.class.getResourceAsStream("Object.class").readAllBytes(), ISO_8859_1);
        Path folder = Files.createDirectories(Path.of("patch", "java", "lang"));
        Files.writeString(folder.resolve("Object.class"), object.replace("finalize", "conclude"), ISO_8859_1);
        Process child = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--patch-module=java.base=patch", "--version").redirectErrorStream(true).start();
        child.getInputStream().readAllBytes();
        System.out.println("boots: " + (child.waitFor() == 0));
    }
}
// @stress 20000
