// The library reads the JDK's resources from the VM's mapping of the image. Mapping it again takes ten milliseconds.
import java.nio.file.*;

public class SharedImage {
    static long mappings() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream().filter(it -> it.endsWith("/lib/modules")).count();
    }

    public static void main(String[] args) throws Exception {
        long before = mappings();
        try (var in = Object.class.getResourceAsStream("Object.class")) {
            System.out.println(in.read() + " " + (mappings() - before));
        }
    }
}
