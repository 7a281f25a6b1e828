import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;

/** What the flags for running out of memory and for crashes do, for each kind of failure. */
public class FatalErrorFlags {
    public static class Child {
        public static void main(String[] args) throws Exception {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("> hook")));
            for (String kind : args) {
                try {
                    fail(kind, new ArrayList<>());
                } catch (OutOfMemoryError e) {
                    System.out.println("> caught " + kind);
                }
            }
        }

        static void fail(String kind, List<Object> kept) throws Exception {
            switch (kind) {
                case "heap" -> kept.add(new long[100 << 20]);
                case "array" -> kept.add(new long[Integer.MAX_VALUE]);
                case "direct" -> kept.add(ByteBuffer.allocateDirect(100 << 20));
                case "thrown" -> throw new OutOfMemoryError("Java heap space");
                case "classes" -> {
                    try (InputStream in = Child.class.getResourceAsStream("FatalErrorFlags.class")) {
                        byte[] bytes = in.readAllBytes();
                        while (true) kept.add(new ClassLoader(null) {
                            Class<?> defined = defineClass(null, bytes, 0, bytes.length);
                        });
                    }
                }
                default -> {
                    Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
                    field.setAccessible(true);
                    field.getType().getMethod("putInt", long.class, int.class).invoke(field.get(null), 8L, 0);
                }
            }
        }
    }

    static long run(String kinds, String... flags) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-Xmx32m",
                "-XX:-CreateCoredumpOnCrash", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(flags));
        command.add(Child.class.getName());
        command.addAll(List.of(kinds.split(" ")));
        Process child = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
        System.out.println(kinds + " " + List.of(flags));
        for (String line : new String(child.getInputStream().readAllBytes()).split("\n")) {
            if (line.matches("(>|Terminating|Aborting).*")) System.out.println("  " + line.replace("" + child.pid(), "PID"));
        }
        System.out.println("  status " + child.waitFor());
        return child.pid();
    }

    public static void main(String[] args) throws Exception {
        String exit = "-XX:+ExitOnOutOfMemoryError";
        run("thrown direct heap", exit);
        run("array", exit, "-XX:OnOutOfMemoryError=echo '>' first");
        run("classes", exit, "-XX:MaxMetaspaceSize=4m");
        run("heap array", "-XX:OnOutOfMemoryError=echo '>' %p 100%%; false;; echo '>' two", "-XX:OnOutOfMemoryError=echo '>' three");
        run("heap", "-XX:OnOutOfMemoryError=kill -9 %p");

        long pid = run("array", "-XX:+CrashOnOutOfMemoryError");
        System.out.println("  " + Files.readString(Path.of("hs_err_pid" + pid + ".log")).contains("OutOfMemory encountered: Requested"));
        pid = run("fault", "-XX:ErrorFile=crash-%p.txt", "-XX:OnError=test -s crash-%p.txt && echo '>' after the report");
        System.out.println("  " + new String(Files.readAllBytes(Path.of("crash-" + pid + ".txt"))).contains("SIGSEGV"));
    }
}
