import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.InvocationTargetException;
import java.util.*;
import java.util.function.*;

/** Dynamic constants and call sites that no compiler emits, each in a class of its own. */
public class Bootstraps {
    static final String START = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
    static final String SITE = START + "Ljava/lang/invoke/MethodType;", RESULT = ")Ljava/lang/invoke/CallSite;";
    static final String OBJECT = "Ljava/lang/Object;", STRING = "Ljava/lang/String;";
    static int classes;

    public sealed interface Closed { Object get(); }
    record Only(Object get) implements Closed {}
    public interface Stored extends Supplier<Object>, Serializable {}

    static Object constant(MethodHandles.Lookup lookup, String name, Class<?> type, Object... args) throws Exception {
        System.out.println("  bootstrap " + name + " " + type.getName() + " " + Arrays.deepToString(args));
        if (name.equals("error")) throw new AssertionError();
        if (name.equals("exception")) throw new IOException();
        return name.equals("array") ? new int[] {1} : args.length == 0 ? null : args[0];
    }

    static int length(String text) { return text.length(); }
    static Object nothing() { return "nothing"; }
    private static Object secret() { return "secret"; }

    /** A class with the one method `static Object run()`. */
    static class Writer {
        final ByteArrayOutputStream pool = new ByteArrayOutputStream(), bootstraps = new ByteArrayOutputStream();
        int constants = 1, specifiers;

        static void put(ByteArrayOutputStream out, int... words) {
            for (int word : words) { out.write(word >> 8); out.write(word); }
        }

        int entry(int tag, int... words) { pool.write(tag); put(pool, words); return constants++; }
        int utf(String text) { int index = entry(1, text.length()); pool.writeBytes(text.getBytes()); return index; }
        int type(String name) { return entry(7, utf(name)); }
        int string(String text) { return entry(8, utf(text)); }
        int integer(int value) { return entry(3, value >> 16, value); }
        int wide(int value) { entry(5, 0, 0, 0, value); return constants++ - 1; }
        int methodType(String descriptor) { return entry(16, utf(descriptor)); }
        int named(String name, String descriptor) { return entry(12, utf(name), utf(descriptor)); }

        int handle(int kind, String holder, String name, String descriptor) {
            int member = entry(kind < 5 ? 9 : kind == 9 ? 11 : 10, type(holder), named(name, descriptor));
            pool.write(15); pool.write(kind); put(pool, member);
            return constants++;
        }

        int dynamic(int tag, int method, String name, String descriptor, int... args) {
            put(bootstraps, method, args.length);
            put(bootstraps, args);
            return entry(tag, specifiers++, named(name, descriptor));
        }

        int computed(String name, String descriptor, int... args) {
            int method = handle(6, "Bootstraps", "constant", START + "Ljava/lang/Class;[" + OBJECT + ")" + OBJECT);
            return dynamic(17, method, name, descriptor, args);
        }

        byte[] load(int index) { return new byte[] {0x13, (byte) (index >> 8), (byte) index}; }
        byte[] call(int index) { return new byte[] {(byte) 0xba, (byte) (index >> 8), (byte) index, 0, 0}; }

        byte[] lambda(String face, String name, String erased, int target, String instantiated) {
            String parameters = "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;";
            int method = handle(6, "java/lang/invoke/LambdaMetafactory", "metafactory", SITE + parameters + RESULT);
            return call(dynamic(18, method, name, "()L" + face + ";", methodType(erased), target, methodType(instantiated)));
        }

        byte[] supplier(String face, int target) { return lambda(face, "get", "()" + OBJECT, target, "()" + OBJECT); }

        byte[] function(String instantiated) {
            int target = handle(6, "Bootstraps", "length", "(" + STRING + ")I");
            return lambda("java/util/function/Function", "apply", "(" + OBJECT + ")" + OBJECT, target, instantiated);
        }

        byte[] concat(String descriptor, int... args) {
            String parameters = STRING + "[" + OBJECT;
            int method = handle(6, "java/lang/invoke/StringConcatFactory", "makeConcatWithConstants", SITE + parameters + RESULT);
            return call(dynamic(18, method, "concat", descriptor, args));
        }

        byte[] finish(byte[] code) {
            int self = type("Generated" + classes++), parent = type("java/lang/Object"), name = utf("run");
            int descriptor = utf("()" + OBJECT), codeName = utf("Code"), bootstrapsName = utf("BootstrapMethods");
            var out = new ByteArrayOutputStream();
            put(out, 0xcafe, 0xbabe, 0, 55, constants);
            out.writeBytes(pool.toByteArray());
            put(out, 0x21, self, parent, 0, 0, 1, 9, name, descriptor, 1, codeName, 0, code.length + 13, 2, 0, 0, code.length + 1);
            out.writeBytes(code);
            out.write(0xb0);
            put(out, 0, 0, 1, bootstrapsName, 0, bootstraps.size() + 2, specifiers);
            out.writeBytes(bootstraps.toByteArray());
            return out.toByteArray();
        }
    }

    @SuppressWarnings("unchecked")
    static Object use(Object result) throws IOException {
        if (result instanceof Stored) new ObjectOutputStream(new ByteArrayOutputStream()).writeObject(result);
        if (result instanceof Supplier<?> supplier) return supplier.get();
        return result instanceof Function ? ((Function<Object, ?>) result).apply("four") : result;
    }

    /** Runs the code twice, since linking happens once and its failure is kept. */
    static void test(String title, Function<Writer, byte[]> code) throws Exception {
        System.out.println(title);
        Writer writer = new Writer();
        Class<?> generated = MethodHandles.lookup().defineClass(writer.finish(code.apply(writer)));
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                System.out.println("  " + use(generated.getMethod("run").invoke(null)));
            } catch (InvocationTargetException e) {
                Throwable cause = e.getCause().getCause();
                System.out.println("  " + e.getCause().getClass().getName() + (attempt > 0 || cause == null ? "" : " from " + cause.getClass().getName()));
            } catch (IOException e) {
                System.out.println("  " + e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        test("null constant", w -> w.load(w.computed("a", STRING)));
        test("arguments", w -> w.load(w.computed("a", OBJECT, w.string("s"), w.integer(300), w.wide(2), w.type("[I"), w.methodType("(I)V"))));
        test("nested", w -> w.load(w.computed("outer", OBJECT, w.computed("inner", "J", w.integer(7)))));
        test("lone null", w -> w.load(w.computed("outer", OBJECT, w.computed("inner", STRING))));
        test("lone array", w -> w.load(w.computed("error", OBJECT, w.computed("array", "[I"))));
        test("exception", w -> w.load(w.computed("exception", OBJECT)));
        test("wrong type", w -> w.load(w.computed("a", STRING, w.integer(1))));
        test("absent type", w -> w.load(w.computed("a", "LAbsent;")));
        test("inaccessible type", w -> w.load(w.methodType("(Ljava/lang/AbstractStringBuilder;)V")));
        test("field handle", w -> w.load(w.handle(2, "Bootstraps", "classes", "I")));
        test("invoker handle", w -> w.load(w.handle(5, "java/lang/invoke/MethodHandle", "invoke", "(I)J")));
        test("absent field", w -> w.load(w.handle(2, "Bootstraps", "absent", "I")));
        test("absent method", w -> w.load(w.handle(6, "Bootstraps", "absent", "()V")));
        test("wrong constant kind", w -> w.load(w.handle(5, "java/util/List", "size", "()I")));

        String supplier = "java/util/function/Supplier";
        test("lambda", w -> w.supplier(supplier, w.handle(6, "Bootstraps", "nothing", "()" + OBJECT)));
        test("serializable by accident", w -> w.supplier("Bootstraps$Stored", w.handle(6, "Bootstraps", "nothing", "()" + OBJECT)));
        test("sealed interface", w -> w.supplier("Bootstraps$Closed", w.handle(6, "Bootstraps", "nothing", "()" + OBJECT)));
        test("not an interface", w -> w.supplier("java/lang/Thread", w.handle(6, "Bootstraps", "nothing", "()" + OBJECT)));
        test("private target", w -> w.supplier(supplier, w.handle(6, "Bootstraps", "secret", "()" + OBJECT)));
        test("absent target", w -> w.supplier(supplier, w.handle(6, "Bootstraps", "absent", "()" + OBJECT)));
        test("static as virtual", w -> w.supplier(supplier, w.handle(5, "Bootstraps", "nothing", "()" + OBJECT)));
        test("field target", w -> w.supplier(supplier, w.handle(2, "Bootstraps", "classes", "I")));
        test("void target", w -> w.supplier(supplier, w.handle(6, "java/lang/System", "gc", "()V")));
        test("wrong arity", w -> w.supplier(supplier, w.handle(6, "Bootstraps", "length", "(" + STRING + ")I")));
        test("function", w -> w.function("(" + STRING + ")Ljava/lang/Integer;"));
        test("unchecked argument", w -> w.function("(" + OBJECT + ")" + OBJECT));
        test("wrong box", w -> w.function("(" + STRING + ")Ljava/lang/Long;"));
        test("primitive for a reference", w -> w.function("(I)" + OBJECT));

        test("constants", w -> w.concat("()" + OBJECT, w.string("a\2b\2"), w.string(""), w.string("c")));
        test("number constant", w -> w.concat("()" + STRING, w.string("a\2"), w.integer(5)));
        test("missing operand", w -> w.concat("()" + STRING, w.string("a\1")));
        test("unused constant", w -> w.concat("()" + STRING, w.string("a"), w.string("b")));
        test("wrong result", w -> w.concat("()Ljava/lang/Integer;", w.string("a")));
    }
}

// @stress 2000
