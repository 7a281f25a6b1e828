import java.io.*;
import java.lang.instrument.*;
import java.nio.file.*;
import java.util.jar.*;

// Starts itself again with -javaagent, and redefines one class of 60 KB 600 times, with 24 MB allowed for metadata.
public class RedefinitionLeak {
    static class Target { static String text() { return "@@"; } }
    static Instrumentation agent;

    public static void premain(String options, Instrumentation given) { agent = given; }

    public static void main(String[] args) throws Exception {
        if (agent == null) {
            Manifest manifest = new Manifest(new ByteArrayInputStream("Manifest-Version: 1.0\nPremain-Class: RedefinitionLeak\nCan-Redefine-Classes: true\n".getBytes()));
            new JarOutputStream(new FileOutputStream("leak.jar"), manifest).close();
            new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-XX:MaxMetaspaceSize=24m", "-Xmx16m", "-javaagent:leak.jar", "-cp",
                System.getProperty("java.class.path"), "RedefinitionLeak").inheritIO().start().waitFor();
            Files.delete(Path.of("leak.jar"));
            return;
        }
        String file = new String(Target.class.getResourceAsStream("RedefinitionLeak$Target.class").readAllBytes(), "ISO-8859-1");
        long length = 0;
        for (int round = 0; round < 600; round++) {
            String constant = (char) (60_000 >> 8) + "" + (char) (60_000 & 255) + (round % 2 == 0 ? "a" : "b").repeat(60_000);
            agent.redefineClasses(new ClassDefinition(Target.class, file.replace("\0\2@@", constant).getBytes("ISO-8859-1")));
            length += Target.text().length();
        }
        System.out.println("characters seen: " + length);
    }
}
