// Jars that are odd but ordinary, each run by a VM of its own.
import static java.nio.charset.StandardCharsets.*;

import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.zip.*;

public class OddJars {
    public static class Show {
        public static void main(String[] args) throws Exception {
            InputStream note = Show.class.getResourceAsStream("/note");
            boolean opened = String.class.getModule().isOpen("java.lang", Show.class.getModule());
            System.out.println((note == null ? "no note" : new String(note.readAllBytes())) + (opened ? ", opened" : ""));
        }
    }

    static final String MANIFEST = "META-INF/MANIFEST.MF", MAIN = "Main-Class: OddJars$Show\n", SHOW = "OddJars$Show.class";

    /** Names and contents by turns; the class has its own bytes. */
    static byte[] zip(String comment, int fillers, String... entries) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
            zip.setComment(comment);
            for (int i = 0; i < entries.length + 2 * fillers; i += 2) {
                String name = i < entries.length ? entries[i] : "f" + i;
                byte[] data = name.equals(SHOW) ? OddJars.class.getResourceAsStream(SHOW).readAllBytes() : i < entries.length ? entries[i + 1].getBytes(UTF_8) : new byte[0];
                ZipEntry entry = new ZipEntry(name);
                CRC32 crc = new CRC32();
                crc.update(data);
                entry.setMethod(ZipEntry.STORED);
                entry.setSize(data.length);
                entry.setCrc(crc.getValue());
                zip.putNextEntry(entry);
                zip.write(data);
            }
        }
        return bytes.toByteArray();
    }

    static byte[] app(String manifest, String... more) throws IOException {
        List<String> entries = new ArrayList<>(List.of(MANIFEST, manifest, SHOW, ""));
        entries.addAll(List.of(more));
        return zip(null, 0, entries.toArray(new String[0]));
    }

    static String text(byte[] bytes) { return new String(bytes, ISO_8859_1); }

    static void run(String label, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
        System.out.println(label + ": " + new String(process.getInputStream().readAllBytes()).strip() + " (" + process.waitFor() + ")");
    }

    static void jar(String label, String bytes) throws Exception {
        Files.write(Path.of("app.jar"), bytes.getBytes(ISO_8859_1));
        run(label, "-jar", "app.jar");
    }

    public static void main(String[] args) throws Exception {
        String plain = text(app(MAIN, "note", "plain"));
        jar("zip64", text(zip(null, 66_000, MANIFEST, MAIN, SHOW, "", "note", "many")));
        jar("a comment, and the manifest last", text(zip("comment", 0, SHOW, "", MANIFEST, MAIN)));
        jar("a wrong CRC", plain.replace("plain", "other"));
        jar("a script in front", "#!/bin/sh\nexit 1\n" + plain);
        jar("truncated", plain.substring(0, plain.length() - 30));
        jar("one name twice", text(app(MAIN, "note", "first", "nota", "last")).replace("nota", "note"));
        String[] versions = {"note", "base", "META-INF/versions/11/note", "eleven", "META-INF/versions/99/note", "future"};
        jar("multi-release", text(app(MAIN + "Multi-Release: true\n", versions)));
        jar("not multi-release", text(app(MAIN, versions)));
        jar("CR, a continued name, lower case", text(app("main-class: OddJ\r ars$Show\r")));
        jar("no last newline", text(app(MAIN.strip())));
        jar("a byte order mark", text(app("\ufeff" + MAIN)));
        jar("a long line", text(app(MAIN + "X: " + "x".repeat(600) + "\n")));

        Files.createDirectories(Path.of("lib dir"));
        Files.writeString(Path.of("lib dir/note"), "folder");
        Files.write(Path.of("lib dir/a+b.JAR"), zip(null, 0, MANIFEST, "Class-Path: ../app.jar\n", "note", "library"));
        jar("Class-Path with escapes, a gap and a cycle", text(app(MAIN + "Class-Path: absent.jar lib%20dir/a+b.JAR\n")));
        jar("Class-Path to a folder", text(app(MAIN + "Class-Path: lib%20dir/\n")));
        jar("without its slash", text(app(MAIN + "Class-Path: lib%20dir\n")));
        jar("a star is literal", text(app(MAIN + "Class-Path: lib%20dir/*\n")));
        run("a wildcard", "-cp", "app.jar:lib dir/*", "OddJars$Show");
        jar("Add-Opens", text(app(MAIN + "Add-Opens: java.base/java.lang\n")));
        run("only with -jar", "-cp", "app.jar", "OddJars$Show");
        Files.write(Path.of("only.jar"), zip(null, 0, MANIFEST, MAIN + "Class-Path: app.jar " + Path.of("lib dir").toUri() + "\n"));
        run("only a manifest", "-jar", "only.jar");
        Files.write(Path.of("padded.jar"), (plain + "\0".repeat(40)).getBytes(ISO_8859_1));
        run("padding, with -cp", "-cp", "padded.jar", "OddJars$Show");
    }
}
// @stress 20000
