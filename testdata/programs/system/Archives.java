// Compression through libzip, and jars as zip files, file systems and class paths.
import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import java.util.jar.*;
import java.util.zip.*;

public class Archives {
    public static class Packed {
        public String toString() { return "packed " + getClass().getPackage().getName().isEmpty(); }
    }

    public static void main(String[] args) throws Exception {
        byte[] text = "a line that repeats\n".repeat(5000).getBytes();
        for (Checksum sum : new Checksum[] {new CRC32(), new Adler32()}) {
            sum.update(text);
            sum.update(7);
            sum.update(ByteBuffer.allocateDirect(9));
            System.out.println(Long.toHexString(sum.getValue()));
        }
        var packed = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(packed)) {
            out.write(text);
        }
        byte[] unpacked = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes();
        System.out.println((packed.size() < 2000) + " " + Arrays.equals(text, unpacked));

        var deflater = new Deflater();
        deflater.setDictionary("repeats".getBytes());
        deflater.setInput(text, 0, 40);
        deflater.finish();
        ByteBuffer direct = ByteBuffer.allocateDirect(100);
        deflater.deflate(direct);
        var inflater = new Inflater();
        inflater.setInput(direct.flip());
        System.out.println(inflater.inflate(unpacked) + " " + inflater.needsDictionary());
        inflater.setDictionary("repeats".getBytes());
        System.out.println(inflater.inflate(unpacked) + " " + inflater.finished());
        try {
            inflater.reset();
            inflater.setInput(text);
            inflater.inflate(unpacked);
        } catch (DataFormatException e) {
            System.out.println(e);
        }

        var manifest = new Manifest(new ByteArrayInputStream("Manifest-Version: 1.0\nMain-Class: Packed\n".getBytes()));
        try (var out = new JarOutputStream(new FileOutputStream("test.jar"), manifest)) {
            out.putNextEntry(new JarEntry("Archives$Packed.class"));
            Archives.class.getResourceAsStream("Archives$Packed.class").transferTo(out);
        }
        try (var zip = FileSystems.newFileSystem(Path.of("test.jar"))) {
            Files.write(zip.getPath("text.txt"), text);
        }
        try (var jar = new JarFile("test.jar")) {
            System.out.println(jar.stream().map(JarEntry::getName).sorted().toList() + " "
                    + jar.getManifest().getMainAttributes().getValue("Main-Class"));
        }
        try (var loader = new URLClassLoader(new URL[] {new File("test.jar").toURI().toURL()}, null)) {
            System.out.println(loader.loadClass("Archives$Packed").getConstructor().newInstance() + " "
                    + Arrays.equals(text, loader.getResourceAsStream("text.txt").readAllBytes()));
        }
    }
}
