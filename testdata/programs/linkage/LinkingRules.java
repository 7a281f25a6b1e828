// The errors of resolution, selection, access control and loader constraints, with their messages (JVMS 5.3 to 5.4, 6.5).
import java.lang.invoke.*;
import java.nio.file.*;
import java.util.*;

public class LinkingRules {
    static final String M = " m ()Ljava/lang/Object;";

    static Asm says(Asm type, int flags) {
        return type.method(flags, "m", RESULT, (flags & ABSTRACT) != 0 ? null : "ldc " + type.name + ", areturn");
    }
    static Asm user(String code) { return type("User", OBJECT).run(code); }

    public static void main(String[] args) throws Exception {
        special();
        selection();
        access();
        nests();
        constraints();
        hidden();
        failures();
    }

    static void special() {
        Asm callsOwn = says(api("I"), PRIVATE).method(PUBLIC | STATIC, "on", "(LI;)Ljava/lang/Object;", "aload 0, invokespecial I" + M + " itf, areturn");
        String on = "invokestatic I on (LI;)Ljava/lang/Object; itf";
        check("special in an interface", callsOwn, type("C", OBJECT, "I"), user(make("C") + on));
        check("then on a stranger", callsOwn, type("C", OBJECT, "I"), user(make("C") + on + ", ldc text, " + on));
        check("on a stranger at once", callsOwn, user("ldc text, " + on));
        attempt("on a stranger, once it is hot", () -> {
            Definer loader = new Definer(callsOwn, type("C", OBJECT, "I"), user(make("C") + on),
                    type("Stranger", OBJECT).run("ldc text, " + on), type("Loop", OBJECT).version(49)
                            .run("iconst_0, istore 0, a: invokestatic User run " + RESULT + ", pop, iinc 0 1, iload 0, bipush 127, dup, "
                                    + "dup, imul, imul, isub, ifne a, invokestatic Stranger run " + RESULT));
            return loader.run("Loop");
        });
        check("on null", callsOwn, user("aconst_null, " + on));
        check("of a superinterface, on its instance", says(api("J"), PUBLIC), type("C", OBJECT, "J"),
                api("I", "J").run(make("C") + "invokespecial J" + M + " itf"));
        check("of Object, on a stranger", api("I").run("ldc text, invokespecial java/lang/Object toString ()Ljava/lang/String;"));
        check("of a missing method, on a stranger", api("I").run("ldc text, invokespecial I" + M + " itf"));
        for (int flags : new int[] {PUBLIC, PRIVATE, 0, PUBLIC | ABSTRACT}) {
            check("super call past a method with flags " + flags, says(type("A", OBJECT), PUBLIC), says(type("B", "A"), flags),
                    type("C", "B").run(make("C") + "invokespecial A" + M));
        }
        check("super call of a nestmate's private method", says(type("A", OBJECT), PRIVATE).lists("NestMembers", "C"),
                says(type("B", "A"), PUBLIC), type("C", "B").host("A").run(make("C") + "invokespecial A" + M));
        check("super call of an abstract interface method", says(api("I"), PUBLIC | ABSTRACT),
                type("C", OBJECT, "I").run(make("C") + "invokespecial I" + M + " itf"));
        check("super call of conflicting defaults", says(api("I"), PUBLIC), says(api("J"), PUBLIC), type("B", OBJECT, "I", "J"),
                type("C", "B").run(make("C") + "invokespecial B" + M));
        check("super call of a default made abstract", says(api("I"), PUBLIC), says(api("J", "I"), PUBLIC | ABSTRACT),
                type("B", OBJECT, "J"), type("C", "B").run(make("C") + "invokespecial B" + M));
        for (String constant : List.of(" itf", "")) {
            check("special of an indirect superinterface" + constant, says(api("I"), PUBLIC), api("J", "I"),
                    type("C", OBJECT, "J").run(make("C") + "invokespecial I" + M + constant));
        }
        check("handle of an indirect superinterface", says(api("I"), PUBLIC), api("J", "I"), type("C", OBJECT, "J").run("ldc I" + M + " 7 itf"));
        check("special of a static method", says(type("C", OBJECT), STATIC).run(make("C") + "invokespecial C" + M));
        check("inherited constructor", type("A", OBJECT), new Asm(PUBLIC, "B", "A"), user(make("B")));
    }

    static void selection() {
        Asm declared = says(api("I"), PUBLIC | ABSTRACT), defaulted = says(api("I"), PUBLIC);
        for (String call : List.of("invokeinterface I", "invokevirtual B")) {
            Asm user = user(make("C") + call + M), b = type("B", OBJECT, "I");
            for (int flags : new int[] {PUBLIC, PROTECTED, 0, PRIVATE, STATIC | PUBLIC, PUBLIC | ABSTRACT}) {
                check(call + ", flags " + flags, declared, b, says(type("C", "B"), flags), user);
            }
            check(call + ", default and abstract", declared, says(api("J"), PUBLIC), b, type("C", "B", "J"), user);
            check(call + ", more specific default", defaulted, says(api("J", "I"), PUBLIC), b, type("C", "B", "J"), user);
            check(call + ", default made abstract", defaulted, says(api("J", "I"), PUBLIC | ABSTRACT), b, type("C", "B", "J"), user);
            check(call + ", beside an unrelated default", declared, api("J").method(PUBLIC, "other", "()V", "return"),
                    type("B", OBJECT, "I", "J"), type("C", "B"), user);
        }
        check("two defaults", defaulted, says(api("J"), PUBLIC), type("C", OBJECT, "I", "J"), user(make("C") + "invokevirtual C" + M));
        check("protected implementation, by both instructions", declared, type("B", OBJECT, "I"), says(type("C", "B"), PROTECTED),
                user(make("C") + "invokevirtual B" + M + ", invokestatic User on (Ljava/lang/Object;)Ljava/lang/Object;")
                        .method(STATIC, "on", "(Ljava/lang/Object;)Ljava/lang/Object;", make("C") + "invokeinterface I" + M + ", areturn"));
        check("receiver without the interface", declared, user("ldc text, invokeinterface I" + M));
        check("receiver with only the superinterface", defaulted, api("J", "I"), type("C", OBJECT, "I"), user(make("C") + "invokeinterface J" + M));
        check("Object's method through an interface", api("I"), user("ldc text, invokeinterface I toString ()Ljava/lang/String;"));
        check("Object's final method through an interface", api("I"), user("ldc text, invokeinterface I getClass ()Ljava/lang/Class;"));
        check("Object's protected method through an interface", api("I"), type("C", OBJECT, "I"), user(make("C") + "invokeinterface I clone " + RESULT));
        check("private interface method on a stranger", says(api("I"), PRIVATE).run("ldc text, invokeinterface I" + M));
        check("static interface method as an instance's", says(api("I"), PUBLIC | STATIC), user("aconst_null, invokeinterface I" + M));
        check("static interface method is not inherited", says(api("I"), PUBLIC | STATIC), type("C", OBJECT, "I"), user("invokestatic C" + M));
        check("virtual call of an interface", declared, user("aconst_null, invokevirtual I" + M));
        check("virtual call of a static method", says(type("C", OBJECT), PUBLIC | STATIC), user("aconst_null, invokevirtual C" + M));
        check("package method, other package", says(type("p/A", OBJECT), 0), says(type("q/B", "p/A"), PUBLIC),
                type("p/User", OBJECT).run(make("q/B") + "invokevirtual p/A" + M));
        check("package method, widened on the way", says(type("p/A", OBJECT), 0), says(type("p/B", "p/A"), PUBLIC),
                says(type("q/C", "p/B"), PUBLIC), type("p/User", OBJECT).run(make("q/C") + "invokevirtual p/A" + M));
        check("missing method of an array", user("iconst_0, anewarray User, invokevirtual [LUser;" + M));
    }

    static void access() {
        check("interface calls Object.clone", api("I").run("ldc text, invokevirtual java/lang/Object clone " + RESULT));
        check("interface clones an array", api("I").run("iconst_0, anewarray I, invokevirtual [LI; clone " + RESULT + ", pop, ldc cloned"));
        Asm guarded = says(type("p/A", OBJECT), PROTECTED).field(PROTECTED, "f", "LX;");
        check("protected method through a sibling", guarded, type("p/B", "p/A"), type("C", "p/A").run(make("p/B") + "invokevirtual p/B" + M));
        check("protected field of a superclass", guarded, type("p/B", "p/A"), type("C", "p/B").run(make("p/B") + "getfield p/B f LX;"));
        check("the same, hidden by an interface's", guarded, api("J").field(PUBLIC | STATIC | FINAL, "f", "LX;"), api("I", "J"),
                type("p/B", "p/A", "I"), type("C", "p/B").run(make("p/B") + "getfield p/B f LX;"));
        check("final field through a subclass", type("A", OBJECT).field(PUBLIC | STATIC | FINAL, "f", "I"), type("B", "A"),
                user("iconst_0, putstatic B f I, aconst_null"));
        check("superclass out of reach", new Asm(0, "p/A", OBJECT), type("C", "p/A"));
        check("superinterface out of reach", new Asm(INTERFACE | ABSTRACT, "p/I", OBJECT), type("C", OBJECT, "p/I"));
        check("final method", says(type("A", OBJECT), PUBLIC | FINAL), says(type("B", "A"), PUBLIC));
        check("final package method elsewhere", says(type("p/A", OBJECT), FINAL), says(type("B", "p/A"), PUBLIC).run("ldc linked"));
        check("final method of Object, in an interface", api("I").method(PUBLIC | ABSTRACT, "notify", "()V", null));
        Asm sealed = type("p/A", OBJECT).lists("PermittedSubclasses", "q/B");
        check("sealed, not listed", sealed, type("p/C", "p/A"));
        check("sealed, not public", sealed, new Asm(SUPER, "q/B", "p/A"));
        split("sealed, in another module", List.of(sealed), type("q/B", "p/A"));
        check("its own superclass", type("A", "B"), type("B", "A"));
        check("its own superinterface", api("I", "I"));
        check("catch type out of reach", new Asm(0, "p/E", "java/lang/Error"),
                type("User", OBJECT).version(49).run("a: aconst_null, athrow, b: pop, ldc caught, catch a b b p/E"));
        check("new Class", user("new java/lang/Class, ldc made"));
        check("a class in package java", type("java/x/Own", OBJECT));
    }

    static void nests() {
        Asm host = says(type("H", OBJECT), PRIVATE | STATIC).field(PRIVATE | STATIC, "f", "LX;").lists("NestMembers", "p/Far");
        String call = "invokestatic H" + M;
        check("not listed", host, type("N", OBJECT).host("H").run(call));
        check("not listed, field", host, type("N", OBJECT).host("H").run("getstatic H f LX;"));
        check("other package", host, type("p/Far", OBJECT).host("H").run(call));
        check("missing host", host, type("N", OBJECT).host("Gone").run(call));
        check("host out of reach", host, new Asm(0, "p/Shy", OBJECT), type("N", OBJECT).host("p/Shy").run(call));
        check("array as host", host, type("N", OBJECT).host("[LH;").run(call));
        check("own host", host, type("N", OBJECT).host("N").run(call));
        Asm owner = says(type("O", OBJECT), PRIVATE | STATIC).host("H");
        check("owner not listed", host, owner, user("invokestatic O" + M));
        check("neither listed", host, owner, type("N", OBJECT).host("H").run("invokestatic O" + M));
    }

    /** Runs the last class in a child loader, where both loaders have loaded an X of their own. */
    static void split(String label, List<Asm> upper, Asm... lower) {
        Definer parent = new Definer("upper", null, upper.toArray(Asm[]::new)), child = new Definer("lower", parent, lower);
        attempt(label, () -> {
            for (Definer loader : List.of(parent, child)) {
                loader.files.put("X", type("X", OBJECT).bytes());
                Class.forName("X", false, loader);
            }
            return child.run(lower[lower.length - 1].name.replace('/', '.'));
        });
    }

    static void constraints() throws Exception {
        Asm a = type("A", OBJECT).field(PUBLIC | STATIC, "f", "[LX;").method(PUBLIC, "t", "(LX;)V", "return");
        Asm i = api("I").method(PUBLIC, "t", "(LX;)V", "return");
        split("field", List.of(a), user("getstatic A f [LX;"));
        split("field handle", List.of(a), user("ldc A f [LX; 2"));
        split("method", List.of(a), user("aconst_null, aconst_null, invokevirtual A t (LX;)V, aconst_null"));
        split("method handle", List.of(a), user("ldc A t (LX;)V 5"));
        split("interface method", List.of(i), user("aconst_null, aconst_null, invokeinterface I t (LX;)V, aconst_null"));
        split("override", List.of(a), type("B", "A").method(PUBLIC, "t", "(LX;)V", "return").run("aconst_null"));
        split("implementation", List.of(i), type("B", OBJECT, "I").method(PUBLIC, "t", "(LX;)V", "return").run("aconst_null"));
        split("override of an inherited default", List.of(i, type("A", OBJECT, "I")),
                type("B", "A").method(PUBLIC, "t", "(LX;)V", "return").run("aconst_null"));
        split("inherited implementation", List.of(a), api("J").method(PUBLIC | ABSTRACT, "t", "(LX;)V", null), type("B", "A", "J").run("aconst_null"));

        // The call resolves within one loader, but a private method of another is in its way.
        Definer outer = new Definer("outer", null, a, type("X", OBJECT));
        Definer between = new Definer("between", outer, type("X", OBJECT), type("B", "A").method(PRIVATE, "t", "(LX;)V", "return"));
        Class.forName("X", false, between);
        Class<?> b = Class.forName("B", false, between);
        Definer inner = new Definer("inner", outer, type("C", "B").run(make("C") + make("X") + "invokespecial A t (LX;)V, ldc called")) {
            @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                return name.equals("B") ? b : super.loadClass(name, resolve);
            }
        };
        attempt("method that a super call selects", () -> inner.run("C"));

        // The boot loader's path gives it a java.sql.Date apart from the platform loader's.
        Files.write(Files.createDirectories(Path.of("java/sql")).resolve("Date.class"), type("java/sql/Date", OBJECT).bytes());
        Definer holder = new Definer("holder", ClassLoader.getPlatformClassLoader(), type("A", OBJECT).field(PUBLIC | STATIC, "f", "Ljava/sql/Date;"));
        Class<?> holds = Class.forName("A", false, holder);
        Class.forName("java.sql.Date", false, holder);
        Definer reader = new Definer(user(make("java/sql/Date") + "getstatic A f Ljava/sql/Date;")) {
            @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                return name.equals("A") ? holds : super.loadClass(name, resolve);
            }
        };
        attempt("two classes of one name in java.sql", () -> reader.run("User"));
    }

    /** Runs a hidden class H beside an ordinary one, whose field f is an int. */
    static void beside(String label, Asm hidden) {
        attempt(label, () -> {
            Definer loader = new Definer(says(type("H", OBJECT), PUBLIC).field(PUBLIC, "f", "I")
                    .run("invokestatic java/lang/invoke/MethodHandles lookup ()Ljava/lang/invoke/MethodHandles$Lookup;"));
            var lookup = ((MethodHandles.Lookup) loader.run("H")).defineHiddenClass(hidden.bytes(), true);
            return lookup.findStatic(lookup.lookupClass(), "run", MethodType.methodType(Object.class)).invoke();
        });
    }

    static void hidden() {
        for (String code : List.of(make("this") + "invokevirtual this" + M, make("H") + "invokevirtual H" + M,
                make("H") + "getfield this f LX;", make("this") + "invokevirtual H" + M, make("this") + "checkcast H",
                make("H") + "checkcast this", "new H, dup, invokespecial this <init> ()V", make("this") + "putstatic this s LH;, aconst_null")) {
            beside("hidden, " + code.replace(" <init> ()V", ""), type("H", OBJECT).field(PUBLIC, "f", "LX;").field(STATIC, "s", "LH;")
                    .method(PUBLIC, "m", RESULT, "ldc hidden, areturn").run(code));
        }
        beside("hidden, extends its namesake", type("H", "H").run(make("this") + "invokespecial H" + M));
    }

    /** The first attempt to end decides a reference, even if another was under way (JVMS 5.4.3). */
    static void failures() {
        for (boolean innerSucceeds : new boolean[] {true, false}) {
            Definer loader = new Definer(type("Late", OBJECT), user("new Late, ldc linked")) {
                static { registerAsParallelCapable(); }
                int depth;

                @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                    if (name.equals("Late")) {
                        boolean isInner = depth++ > 0;
                        if (!isInner) attempt("inner attempt", () -> run("User"));
                        if (isInner != innerSucceeds) throw new ClassNotFoundException(name);
                    }
                    return super.loadClass(name, resolve);
                }
            };
            attempt("outer attempt", () -> loader.run("User"));
            attempt("later attempt", () -> loader.run("User"));
        }
        Definer mute = new Definer(user("new Late, ldc linked")) {
            @Override protected Class<?> findClass(String name) { throw new LinkageError(); }
        };
        attempt("failure without a message", () -> mute.run("User"));
        attempt("the same again", () -> mute.run("User"));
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
                + "aload=25 istore=54 lstore=55 astore=58 pop=87 dup=89 swap=95 isub=100 imul=104 iinc=132 ifeq=153 ifne=154 goto=167 "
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
            if (op == 19 && t.length > 2) c.u2(entry(new Buf().u1(15).u1(Integer.parseInt(t[4])).u2(member(t.length > 5 ? 11 : t[3].startsWith("(") ? 10 : 9, t))));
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
        static { registerAsParallelCapable(); }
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
// @flags -Xbootclasspath/a:.
