// Classes that verify but that no compiler makes: subroutines, handlers, mixed stacks and large hierarchies.
import java.lang.invoke.MethodHandles;
import java.util.*;
import java.util.function.Supplier;
import java.util.stream.IntStream;

public class OddCode {
    /** Allocates, so that a collector under stress looks at the frame. */
    static final String CHURN = "bipush 9, anewarray java/lang/Object, pop, ";
    static final String BOX = "invokestatic java/lang/Integer valueOf (I)Ljava/lang/Integer;";
    static final String ZERO = "getstatic T zero I, ";

    static Asm test() { return type("T", OBJECT).field(STATIC, "zero", "I"); }
    static void old(String label, String code) { check(label, test().version(49).run(code)); }

    public static void main(String[] args) throws Exception {
        subroutines();
        handlers();
        stacks();
        objects();
        hierarchies();
    }

    static void subroutines() {
        old("one variable holds two return addresses in turn",
                "jsr outer, ldc outer, areturn, outer: jsr inner, ldc inner, areturn, inner: astore 1, astore 1, ret 1");
        old("return from two levels", "jsr outer, ldc outer, areturn, outer: astore 1, jsr inner, ldc inner, areturn, inner: astore 2, ret 1");
        old("addresses swapped on the stack",
                "jsr outer, ldc outer, areturn, outer: jsr inner, ldc inner, areturn, inner: swap, astore 1, astore 2, ret 1");
        old("address stored twice", "jsr s, ldc back, areturn, s: dup, astore 1, astore 2, iconst_0, istore 1, ret 2");
        old("address dropped", "jsr s, ldc back, areturn, s: pop, ldc stayed");
        old("subroutine leaves a value", "jsr s, areturn, s: astore 1, ldc left, " + CHURN + "ret 1");
        old("subroutine left by an exception and called again", "iconst_0, istore 3, jsr u, ldc done, areturn, "
                + "u: astore 2, a: " + CHURN + "jsr t, ret 2, h: pop, goto a, "
                + "t: astore 1, iload 3, iinc 3 1, ifne r, c: aconst_null, athrow, r: ret 1, catch a h h any, catch c r h any");
        StringBuilder calls = new StringBuilder(), bodies = new StringBuilder();
        for (int i = 0; i < 30; i++) {
            calls.append("jsr s" + i + ", jsr s" + i + ", ");
            bodies.append("s" + i + ": astore 1, " + CHURN + "iinc 0 1, ret 1, ");
        }
        old("thirty finally blocks within a try within a loop", "iconst_0, istore 0, loop: " + CHURN + calls + "goto end, " + bodies
                + "h: pop, goto loop, end: iload 0, " + BOX + ", catch loop h h any");
    }

    static void handlers() {
        old("overlapping ranges, and a variable of two types", "ldc text, astore 1, a: " + CHURN + "bipush 77, istore 1, "
                + "b: aconst_null, athrow, c: pop, " + CHURN + "iload 1, " + BOX + ", areturn, d: " + CHURN + "nop, "
                + "catch a d d java/lang/Error, catch b c c any, catch a c d any");
        old("code falls into its handler", "a: ldc plain, b: " + CHURN + "nop, catch a b b any");
        old("handler covers itself", "iconst_0, istore 0, a: aconst_null, athrow, h: iinc 0 1, iload 0, bipush 253, iadd, ifeq e, athrow, "
                + "e: iload 0, " + BOX + ", catch a e h any");
        old("unreachable nonsense", "goto e, iadd, aload 5, ret 6, e: ldc reached");
        old("lock that is never released", "ldc text, dup, monitorenter");
        old("release without a lock", "ldc text, dup, monitorexit");
        old("long over a reference", "ldc text, astore 2, aload 2, lconst_0, lstore 1, " + CHURN + "nop");
    }

    /** The paths join at offset 16 with three slots of type top. */
    static void joins(String label, String first, String second) {
        for (String jump : List.of("ifeq", "ifne")) {
            check(label + ", " + jump, test().frames(2, 12, 255, 0, 3, 0, 0, 0, 3, 0, 0, 0)
                    .run(ZERO + jump + " b, " + first + ", goto j, b: " + second + ", nop, j: ldc joined, " + CHURN + "nop"));
        }
    }

    static void stacks() {
        joins("three ints and a long with an int", "iconst_0, iconst_1, iconst_0", "lconst_0, iconst_1, nop");
        joins("a long in different places", "iconst_1, lconst_0, nop", "lconst_0, aconst_null, nop");
        joins("a long and a double", "iconst_1, lconst_0, nop", "aconst_null, dconst_0, nop");
        check("lock on an uninitialized object", test().run("new T, dup, dup, monitorenter, monitorexit, ldc unlocked"));
        check("class initializer that claims a receiver", test().version(49).method(0, "<clinit>", "()V", "aload 0, astore 0, return").run("ldc ran"));
        String deepest = "[".repeat(255) + "LT;";
        check("255 dimensions", test().run("iconst_1, anewarray " + deepest.substring(1) + ", arraylength, " + BOX));
        check("256 dimensions", test().run("iconst_1, anewarray " + deepest));
        check("256 dimensions at once", test().run("iconst_1, multianewarray [" + deepest + " 1"));
        check("negative length after an empty one", test().run("iconst_0, bipush 255, multianewarray [[I 2"));
    }

    public static class Twin implements Supplier<Object> {
        Object name = "twin";

        public Object get() {
            Supplier<Object> bound = () -> name;
            return bound.get();
        }
    }

    static void objects() {
        check("constructor that publishes itself early", new Asm(PUBLIC, "T", OBJECT).version(49).field(PUBLIC, "self", "LT;")
                .method(PUBLIC, "<init>", "()V", "aload 0, aload 0, putfield T self LT;, aload 0, invokespecial java/lang/Object <init> ()V, return")
                .run(make("T") + "getfield T self LT;, instanceof T, " + BOX));
        check("finalizer that is abstract", type("T", OBJECT).method(PROTECTED | ABSTRACT, "finalize", "()V", null)
                .run(make("T") + "pop, invokestatic java/lang/System gc ()V, invokestatic java/lang/System runFinalization ()V, ldc survived"));
        check("booleans and bytes are narrowed", test().field(STATIC, "z", "Z").method(STATIC, "b", "()Z", "bipush 6, ireturn")
                .run("bipush 3, putstatic T z Z, getstatic T z Z, invokestatic T b ()Z, iadd, " + BOX));
        check("reference whose fields hide the collector's", new Asm(PUBLIC, "T", "java/lang/ref/WeakReference")
                .field(PUBLIC, "referent", "I").field(PUBLIC, "next", "I").field(PUBLIC, "discovered", "I")
                .method(PUBLIC, "<init>", "()V", "aload 0, ldc kept, invokespecial java/lang/ref/WeakReference <init> (Ljava/lang/Object;)V, "
                        + "aload 0, bipush 99, putfield T referent I, return")
                .run(make("T") + "invokestatic java/lang/System gc ()V, invokevirtual T get " + RESULT));
        attempt("lambda of a hidden class beside its namesake", () -> {
            byte[] bytes = OddCode.class.getResourceAsStream("OddCode$Twin.class").readAllBytes();
            Object twin = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getConstructor().newInstance();
            try {
                return ((Supplier<?>) twin).get();
            } catch (LinkageError refused) {
                return refused.getClass();
            }
        });
    }

    static void hierarchies() throws Exception {
        List<Asm> wide = new ArrayList<>(List.of(api("Base").method(PUBLIC | ABSTRACT, "m", RESULT, null)));
        String[] names = IntStream.range(0, 2000).mapToObj(i -> "I" + i).toArray(String[]::new);
        for (String name : names) {
            wide.add(name.equals("I1234") ? api(name, "Base").method(PUBLIC, "m", RESULT, "ldc I1234, areturn") : api(name, "Base"));
        }
        wide.add(type("T", OBJECT, names).run(make("T") + "invokeinterface Base m " + RESULT));
        check("2,000 interfaces", wide.toArray(Asm[]::new));

        Definer deep = new Definer();
        for (int i = 0; i < 1000; i++) {
            deep.files.put("C" + i, type("C" + i, i == 0 ? OBJECT : "C" + (i - 1)).method(PUBLIC, "m", RESULT, "ldc C" + i + ", areturn")
                    .run(make("C" + i) + "invokevirtual C0 m " + RESULT).bytes());
            Class.forName("C" + i, true, deep);
        }
        attempt("1,000 superclasses", () -> deep.run("C999"));
    }

    interface Action { Object run() throws Throwable; }

    /** Prints the action's result, or the first line of what it throws without the parts that vary. */
    static void attempt(String label, Action action) {
        Object result;
        try {
            result = action.run();
        } catch (Throwable t) {
            result = t instanceof java.lang.reflect.InvocationTargetException ? t.getCause() : t;
        }
        String text = String.valueOf(result).lines().findFirst().orElse("");
        System.out.println(label + ": " + text.replaceAll(" @\\p{XDigit}+|/0x\\p{XDigit}+", ""));
    }

    /**
     * A class file writer. Code is a comma-separated list of instructions, labels ("a:") and handlers ("catch FROM TO
     * HANDLER TYPE"). The class "this" is the this_class constant, and a last word "itf" makes an InterfaceMethodref.
     */
    static final class Asm {
        static final String OPCODES = " nop=0 aconst_null=1 iconst_0=3 iconst_1=4 lconst_0=9 dconst_0=14 bipush=16 ldc=19 iload=21 "
                + "aload=25 istore=54 lstore=55 astore=58 pop=87 dup=89 swap=95 iadd=96 iinc=132 ifeq=153 ifne=154 goto=167 "
                + "jsr=168 ret=169 ireturn=172 areturn=176 return=177 getstatic=178 putstatic=179 getfield=180 putfield=181 "
                + "invokevirtual=182 invokespecial=183 invokestatic=184 invokeinterface=185 new=187 anewarray=189 "
                + "arraylength=190 athrow=191 checkcast=192 instanceof=193 monitorenter=194 monitorexit=195 multianewarray=197 ";
        final Buf pool = new Buf(), fields = new Buf(), methods = new Buf(), attributes = new Buf();
        final int access, self; final String name, parent; final String[] interfaces;
        int major = 61, poolCount = 1, fieldCount, methodCount, attributeCount;
        Buf stackMap; // for the next method only

        Asm(int access, String name, String parent, String... interfaces) {
            this.access = access; this.name = name; this.parent = parent; this.interfaces = interfaces; self = type(name);
        }
        Asm version(int v) { major = v; return this; }
        Asm frames(int count, int... raw) { stackMap = new Buf().u2(count); for (int b : raw) stackMap.u1(b); return this; }
        int entry(Buf b) { pool.add(b); return poolCount++; }
        int utf(String s) { Buf b = new Buf().u1(1).u2(s.length()); s.chars().forEach(b::u1); return entry(b); }
        int type(String s) { return s.equals("this") ? self : entry(new Buf().u1(7).u2(utf(s))); }
        int member(int tag, String[] t) {
            return entry(new Buf().u1(tag).u2(type(t[1])).u2(entry(new Buf().u1(12).u2(utf(t[2])).u2(utf(t[3])))));
        }
        Buf attribute(String kind, Buf body) { return new Buf().u2(utf(kind)).u4(body.size()).add(body); }
        Asm with(String kind, Buf body) { attributes.add(attribute(kind, body)); attributeCount++; return this; }
        Asm host(String host) { return with("NestHost", new Buf().u2(type(host))); }
        Asm lists(String kind, String type) { return with(kind, new Buf().u2(1).u2(type(type))); }
        Asm field(int flags, String id, String descriptor) { fields.u2(flags).u2(utf(id)).u2(utf(descriptor)).u2(0); fieldCount++; return this; }
        Asm constructor() { return method(PUBLIC, "<init>", "()V", "aload 0, invokespecial " + parent + " <init> ()V, return"); }
        Asm run(String code) { return method(PUBLIC | STATIC, "run", RESULT, code + ", areturn"); }
        Asm method(int flags, String id, String descriptor, String code) {
            methods.u2(flags).u2(utf(id)).u2(utf(descriptor));
            methodCount++;
            if (code == null) { methods.u2(0); return this; }
            Map<String, Integer> labels = new HashMap<>();
            Buf c = null, handlers = null;
            for (int pass = 0; pass < 2; pass++) {
                c = new Buf(); handlers = new Buf();
                for (String item : code.replace(":", ":,").split(",")) if (!item.isBlank()) emit(c, handlers, labels, item.trim().split(" "));
            }
            Buf body = new Buf().u2(8).u2(8).u4(c.size()).add(c).u2(handlers.size() / 8).add(handlers);
            if (stackMap == null) body.u2(0); else body.u2(1).add(attribute("StackMapTable", stackMap));
            methods.u2(1).add(attribute("Code", body));
            stackMap = null;
            return this;
        }
        void emit(Buf c, Buf handlers, Map<String, Integer> labels, String[] t) {
            if (t[0].endsWith(":")) { labels.put(t[0].replace(":", ""), c.size()); return; }
            if (t[0].equals("catch")) {
                for (int i = 1; i < 4; i++) handlers.u2(labels.getOrDefault(t[i], 0));
                handlers.u2(t[4].equals("any") ? 0 : type(t[4]));
                return;
            }
            int at = OPCODES.indexOf(" " + t[0] + "=") + t[0].length() + 2, start = c.size();
            int op = Integer.parseInt(OPCODES.substring(at, OPCODES.indexOf(' ', at)));
            c.u1(op);
            if (op == 19 && t.length > 2) c.u2(entry(new Buf().u1(15).u1(Integer.parseInt(t[4])).u2(member(t[3].startsWith("(") ? 10 : 9, t))));
            else if (op == 19) c.u2(entry(new Buf().u1(8).u2(utf(t[1]))));
            else if (op >= 153 && op <= 168) c.u2(labels.getOrDefault(t[1], 0) - start);
            else if (op >= 178 && op <= 184) c.u2(member(op <= 181 ? 9 : t.length > 4 ? 11 : 10, t));
            else if (op == 185) c.u2(member(11, t)).u1(t[3].startsWith("()") ? 1 : 2).u1(0);
            else if (op == 187 || op == 189 || op == 192 || op == 193) c.u2(type(t[1]));
            else if (op == 197) c.u2(type(t[1])).u1(Integer.parseInt(t[2]));
            else for (int i = 1; i < t.length; i++) c.u1(Integer.parseInt(t[i]));
        }
        byte[] bytes() {
            Buf b = new Buf().u2(access).u2(self).u2(type(parent)).u2(interfaces.length);
            for (String i : interfaces) b.u2(type(i));
            b.u2(fieldCount).add(fields).u2(methodCount).add(methods).u2(attributeCount).add(attributes);
            return new Buf().u4(0xCAFEBABE).u2(0).u2(major).u2(poolCount).add(pool).add(b).toByteArray();
        }
    }

    static final class Buf extends java.io.ByteArrayOutputStream {
        Buf u1(int v) { write(v); return this; }
        Buf u2(int v) { return u1(v >> 8).u1(v); }
        Buf u4(int v) { return u2(v >> 16).u2(v); }
        Buf add(Buf b) { writeBytes(b.toByteArray()); return this; }
    }

    /** Defines its own classes on demand, before it asks its parent. */
    static class Definer extends ClassLoader {
        final Map<String, byte[]> files = new HashMap<>();
        Definer(Asm... classes) { this("one", null, classes); }
        Definer(String name, ClassLoader parent, Asm... classes) {
            super(name, parent);
            for (Asm a : classes) files.put(a.name.replace('/', '.'), a.bytes());
        }
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            byte[] b = files.get(name);
            Class<?> known = findLoadedClass(name);
            return known != null ? known : b != null ? defineClass(null, b, 0, b.length) : super.loadClass(name, resolve);
        }
        Object run(String type) throws Exception { return loadClass(type).getMethod("run").invoke(null); }
    }

    static Asm type(String name, String parent, String... interfaces) { return new Asm(PUBLIC | SUPER, name, parent, interfaces).constructor(); }
    static Asm api(String name, String... interfaces) { return new Asm(PUBLIC | INTERFACE | ABSTRACT, name, OBJECT, interfaces); }
    static String make(String type) { return "new " + type + ", dup, invokespecial " + type + " <init> ()V, "; }

    /** Runs the last class. */
    static void check(String label, Asm... classes) {
        attempt(label, () -> new Definer(classes).run(classes[classes.length - 1].name.replace('/', '.')));
    }

    static final int PUBLIC = 0x1, PRIVATE = 0x2, PROTECTED = 0x4, STATIC = 0x8, FINAL = 0x10, SUPER = 0x20, INTERFACE = 0x200,
            ABSTRACT = 0x400;
    static final String OBJECT = "java/lang/Object", RESULT = "()Ljava/lang/Object;";
}
