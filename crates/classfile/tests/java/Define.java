import java.io.*;
import java.nio.charset.StandardCharsets;

/** Defines each length-prefixed class in a file, and prints the release and then the outcomes, each ended by 0xff. */
public class Define extends ClassLoader {
    public static void main(String[] args) throws IOException {
        try (var in = new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])));
             var out = new BufferedOutputStream(System.out)) {
            print(out, "" + Runtime.version().feature());
            while (in.available() > 0) {
                byte[] bytes = in.readNBytes(in.readInt());
                try {
                    new Define().defineClass(null, bytes, 0, bytes.length);
                    print(out, "defined");
                } catch (LinkageError | SecurityException e) {
                    print(out, e.getClass().getName().replace('.', '/') + ": " + e.getMessage());
                }
            }
        }
    }

    static void print(OutputStream out, String text) throws IOException {
        out.write(text.getBytes(StandardCharsets.UTF_8));
        out.write(0xff);
    }
}
