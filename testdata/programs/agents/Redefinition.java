import com.sun.tools.attach.VirtualMachine;
import java.io.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.function.*;
import java.util.jar.*;

public class Redefinition {
    static volatile Instrumentation tool;

    public static void agentmain(String options, Instrumentation instrumentation) {
        tool = instrumentation;
    }

    public static class Shape1 implements Supplier<String> {
        static int calls;
        private int width = 3, height = 4;
        static int constant() { return 1; }
        int getter() { return width; }
        public String get() { return "old get"; }
        private String secret() { return "old secret"; }
        static synchronized String locked() { return "old lock"; }
        String dynamic() { return "old"; }
        static String during(Runnable change) { change.run(); return "old frame, " + constant(); }
        static void fail(int[] array) { }
    }

    /** The same members in another order. */
    public static class Shape2 implements Supplier<String> {
        static int calls;
        private int width, height;
        static void fail(int[] array) { array[0] = 1; }
        static String during(Runnable change) { return "new frame"; }
        String dynamic() { Supplier<String> own = this::secret; return own.get() + " " + ++calls + " " + caller(); }
        static synchronized String locked() { return "new lock " + Thread.holdsLock(Shape2.class); }
        private String secret() { return "new secret"; }
        public String get() { return "new get"; }
        int getter() { return height; }
        static int constant() { return 2; }
    }

    static class Heir extends Shape1 { }

    static class Plain1 { int field; Object method(Object it) { return "first"; } }
    static class Plain2 { int field; Object method(Object it) { return "first"; } void more() { } }
    static class Plain3 { int field; }
    static class Plain4 { long field; Object method(Object it) { return it; } }
    static class Plain5 { int field; synchronized Object method(Object it) { return it; } }
    static class Plain6 extends Date { int field; Object method(Object it) { return it; } }
    static final class Plain7 { int field; Object method(Object it) { return it; } }
    static class Plain8 { int field; Object method(Object it) { return it; } }
    record Pair1(Object part) { }
    record Pair2<T>(T part) { }

    static String caller() {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass().getName();
    }

    static byte[] replace(byte[] bytes, String from, String to) {
        return new String(bytes, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }

    /** The class file of `model`, under the name of `target`. */
    static ClassDefinition like(Class<?> target, Class<?> model) throws IOException {
        byte[] bytes = Redefinition.class.getResourceAsStream(model.getName() + ".class").readAllBytes();
        return new ClassDefinition(target, replace(bytes, model.getSimpleName(), target.getSimpleName()));
    }

    static void redefine(ClassDefinition... definitions) {
        try {
            tool.redefineClasses(definitions);
        } catch (UnsupportedOperationException e) {
            System.out.println(e.getMessage());
        } catch (Exception | LinkageError e) {
            System.out.println(e.getClass().getName());
        }
    }

    static void callEveryWay(Shape1 shape, MethodHandle handle, IntSupplier reference) throws Throwable {
        var seen = new TreeSet<String>();
        for (Supplier<String> each : List.<Supplier<String>>of(shape, new Heir(), () -> shape.get(), shape)) seen.add(each.get());
        System.out.println(String.join(", ", "" + Shape1.constant(), "" + shape.getter(), shape.secret(), Shape1.locked(),
            shape.dynamic(), "" + seen, (String) handle.invokeExact(shape), "" + reference.getAsInt(),
            "" + Shape1.class.getDeclaredMethod("getter").invoke(shape)));
    }

    public static void main(String[] args) throws Throwable {
        var manifest = "Manifest-Version: 1.0\nAgent-Class: Redefinition\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n";
        new JarOutputStream(new FileOutputStream("agent.jar"), new Manifest(new ByteArrayInputStream(manifest.getBytes()))).close();
        VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgent("agent.jar");

        var shape = new Shape1();
        var handle = MethodHandles.lookup().findVirtual(Shape1.class, "get", MethodType.methodType(String.class));
        IntSupplier reference = Shape1::constant;
        ClassDefinition first = like(Shape1.class, Shape1.class), second = like(Shape1.class, Shape2.class);
        for (int round = 0; round < 4; round++) {
            if (round == 2) System.out.println(Shape1.during(() -> { redefine(second); System.gc(); }));
            callEveryWay(shape, handle, reference);
        }
        try {
            Shape1.fail(null);
        } catch (NullPointerException e) {
            System.out.println(e.getStackTrace()[0] + ": " + e.getMessage());
        }

        System.out.println("-- all or nothing");
        for (var model : List.of(Plain2.class, Plain3.class, Plain4.class, Plain5.class, Plain6.class, Plain7.class)) {
            redefine(first, like(Plain1.class, model));
        }
        redefine(first, like(Pair1.class, Pair2.class));
        byte[] valid = like(Plain1.class, Plain8.class).getDefinitionClassFile();
        redefine(first, new ClassDefinition(Plain1.class, replace(valid, "\u002b\u00b0", "\u0003\u00b0")));
        redefine(first, new ClassDefinition(Plain1.class, Arrays.copyOf(valid, 40)));
        redefine(first, new ClassDefinition(Plain8.class, valid));
        redefine(first, new ClassDefinition(int[].class, valid));
        System.out.println(Shape1.constant() + " " + new Plain1().method(0) + " " + tool.isModifiableClass(reference.getClass()));

        System.out.println("-- a running thread sees the change");
        var spinner = new Thread(() -> { while (Shape1.constant() == 2) Thread.onSpinWait(); });
        spinner.start();
        redefine(first);
        spinner.join();

        System.out.println("-- retransformation starts from the definition, also in the library");
        ClassFileTransformer shout = new ClassFileTransformer() {
            public byte[] transform(Module module, ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (old == null || !name.equals(old.getName().replace('.', '/'))) return null;
                System.out.println(name + " in " + module.getName());
                return replace(replace(bytes, "old get", "OLD GET"), "Optional.empty", "OPTIONAL.EMPTY");
            }
        };
        tool.addTransformer(shout, true);
        for (int round = 0; round < 2; round++) {
            tool.retransformClasses(Shape1.class, Optional.class);
            System.out.println(shape.get() + " " + Optional.empty());
            tool.removeTransformer(shout);
        }

        var loader = new ClassLoader() {
            Class<?> defined = defineClass(null, valid, 0, valid.length);
        };
        redefine(new ClassDefinition(loader.defined, like(Plain1.class, Plain1.class).getDefinitionClassFile()));
        var weak = new WeakReference<>(loader.defined);
        loader = null;
        System.gc();
        System.out.println("unloaded with its versions: " + (weak.get() == null));
    }
}
// @flags -Djdk.attach.allowAttachSelf=true -XX:+EnableDynamicAgentLoading
// @stress 2000
