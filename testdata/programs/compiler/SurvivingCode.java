// A redefinition or an unloading drops the compiled code that depends on the class, and no other.
import java.lang.instrument.*;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.function.IntSupplier;
import java.util.jar.*;

public class SurvivingCode {
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static class Body1 implements IntSupplier { public int getAsInt() { return 1; } }
    static class Body2 implements IntSupplier { public int getAsInt() { return 2; } }
    static class Heir extends Body1 { }

    static int hotUnrelated(int x) { return (x * 31 + 7 ^ x >> 3) * 5 + (x & 12) - (x | 9); }
    static int hotDirect(Body1 body, int x) { return body.getAsInt() + (x * 31 + 7 ^ x >> 3) * 0; }
    static int hotVirtual(IntSupplier body, int x) { return body.getAsInt() + (x * 31 + 7 ^ x >> 3) * 0; }

    static byte[] bytesOf(Class<?> model) throws Exception {
        return SurvivingCode.class.getResourceAsStream(model.getName() + ".class").readAllBytes();
    }

    static void work(String phase, IntSupplier other) {
        System.out.println("phase " + phase);
        Body1 heir = new Heir();
        long unrelated = 0, direct = 0, virtual = 0;
        for (int i = 0; i < 200_000; i++) {
            unrelated += hotUnrelated(i);
            direct += hotDirect(heir, i);
            virtual += hotVirtual(i % 2 == 0 ? heir : other, i);
        }
        System.out.println("sums " + unrelated + " " + direct + " " + virtual);
    }

    static WeakReference<Class<?>> workWithHiddenClass(String phase) throws Exception {
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytesOf(Body2.class), true).lookupClass();
        work(phase, (IntSupplier) hidden.getDeclaredConstructor().newInstance());
        return new WeakReference<>(hidden);
    }

    static void redefineWith(Class<?> model) throws Exception {
        String file = new String(bytesOf(model), StandardCharsets.ISO_8859_1).replace(model.getSimpleName(), "Body1");
        instrumentation.redefineClasses(new ClassDefinition(Body1.class, file.getBytes(StandardCharsets.ISO_8859_1)));
    }

    static void child() throws Exception {
        // The first change of each kind is handled differently from later ones.
        for (Class<?> model : List.of(Body2.class, Body1.class)) {
            var hidden = workWithHiddenClass("with a hidden class");
            for (int tries = 0; tries < 10 && !hidden.refersTo(null); tries++) System.gc();
            work("unloaded " + hidden.refersTo(null), new Body2());
            redefineWith(model);
            work("redefined", new Body2());
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            child();
            return;
        }
        var manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", "SurvivingCode");
        manifest.getMainAttributes().putValue("Can-Redefine-Classes", "true");
        new JarOutputStream(Files.newOutputStream(Path.of("agent.jar")), manifest).close();
        var builder = new ProcessBuilder(ProcessHandle.current().info().command().orElseThrow(), "-javaagent:agent.jar",
            "-Xbatch", "-XX:-TieredCompilation", "-XX:+PrintCompilation", "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=compileonly,SurvivingCode::hot*",
            "-cp", System.getProperty("java.class.path"), "SurvivingCode", "child");
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        Process process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        for (String line : process.inputReader().lines().toList()) {
            if (line.contains("::hotUnrelated")) System.out.println("the unrelated method is compiled");
            if (line.startsWith("phase ") || line.startsWith("sums ")) System.out.println(line);
        }
        System.out.println("exit " + process.waitFor());
    }
}
// @min-jdk 25
// @stress 5000
