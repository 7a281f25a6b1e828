// The ways from bytes to a class, with the checks and the protection domain of each.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.concurrent.Callable;

public class DefiningClasses {
    private static int secret = 42;

    static class Open extends ClassLoader {
        Open() { super("open", DefiningClasses.class.getClassLoader()); }
        Class<?> define(String name, byte[] b) { return defineClass(name, b, 0, b.length); }
        Class<?> define(byte[] b, int offset, int length) { return defineClass(null, b, offset, length); }
        Class<?> define(ByteBuffer b, ProtectionDomain domain) { return defineClass(null, b, domain); }
        Class<?> loaded(String name) { return findLoadedClass(name); }
        void sign(Class<?> c, Object... signers) { setSigners(c, signers); }
    }

    public static class Spy implements Callable<Object> {
        public Object call() { return secret; }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = classFile("DefinedSample"), padded = new byte[bytes.length + 9];
        System.arraycopy(bytes, 0, padded, 4, bytes.length);
        attempt("a slice", () -> new Open().define(padded, 4, bytes.length));
        attempt("past the end", () -> new Open().define(padded, 10, bytes.length));
        attempt("negative length", () -> new Open().define(padded, 0, -1));
        attempt("cut short", () -> new Open().define(padded, 4, 20));
        attempt("java.* by name", () -> new Open().define("java.x.Sample", renamed(bytes, "java/x/Sample")));
        attempt("java.* without a name", () -> new Open().define(null, renamed(bytes, "java/x/Sample")));
        attempt("javax.*", () -> new Open().define(null, renamed(bytes, "javax/xSample")).getPackage());

        Open loader = new Open();
        var domain = new ProtectionDomain(new CodeSource(new java.io.File("/a.jar").toURI().toURL(), (java.security.CodeSigner[]) null), null);
        attempt("not yet loaded", () -> loader.loaded("DefinedSample"));
        Class<?> direct = loader.define(ByteBuffer.allocateDirect(padded.length).put(padded).position(4).limit(4 + bytes.length), domain);
        attempt("direct buffer", () -> direct.getProtectionDomain() == domain && loader.loaded("DefinedSample") == direct);
        attempt("module", () -> direct.getModule() == loader.getUnnamedModule() && direct.arrayType().getModule() == direct.getModule());
        attempt("initiated", () -> loader.loaded("java.lang.Object"));
        attempt("twice", () -> loader.define(null, bytes));
        loader.sign(direct, "first", "second");
        direct.getSigners()[0] = "changed";
        attempt("signers", () -> Arrays.toString(direct.getSigners()));

        var lookup = MethodHandles.lookup();
        attempt("lookup", () -> lookup.defineClass(renamed(bytes, "DefinedSecond")).getProtectionDomain() == DefiningClasses.class.getProtectionDomain());
        var hidden = lookup.defineHiddenClassWithClassData(bytes, "data", false);
        Class<?> c = hidden.lookupClass();
        attempt("hidden", () -> c.getName() + " " + c.descriptorString() + " " + c.arrayType().getName() + " " + c.isHidden() + " " + c.arrayType().isHidden());
        attempt("its own nest", () -> c.getNestHost() == c && c.getNestMembers().length == 1);
        attempt("class data", () -> MethodHandles.classData(hidden, "_", String.class));
        attempt("by name", () -> Class.forName(c.getName()));
        attempt("initialized at once", () -> lookup.defineHiddenClass(bytes, true, ClassOption.STRONG).lookupClass().getSimpleName());
        byte[] spy = classFile("DefiningClasses$Spy");
        attempt("nestmate", () -> run(lookup.defineHiddenClass(spy, true, ClassOption.NESTMATE).lookupClass()));
        attempt("stranger", () -> run(lookup.defineHiddenClass(spy, true).lookupClass()));
        attempt("not the real member", () -> new Open().define(null, spy).getDeclaringClass());
        attempt("nor in its nest", () -> new Open().define(null, spy).getNestHost());
    }

    static Object run(Class<?> c) throws Exception { return ((Callable<?>) c.getConstructor().newInstance()).call(); }

    /** The new name has the length of the old one. */
    static byte[] renamed(byte[] bytes, String name) {
        return new String(bytes, StandardCharsets.ISO_8859_1).replace("DefinedSample", name).getBytes(StandardCharsets.ISO_8859_1);
    }

    static byte[] classFile(String name) throws Exception {
        try (var in = DefiningClasses.class.getResourceAsStream(name + ".class")) { return in.readAllBytes(); }
    }

    static void attempt(String label, Callable<Object> work) {
        String outcome;
        try {
            outcome = String.valueOf(work.call());
        } catch (ArrayIndexOutOfBoundsException e) {
            outcome = e.getClass().getName();
        } catch (Exception | LinkageError e) {
            outcome = e.toString().split(", \\(")[0];
        }
        System.out.println(label + ": " + outcome.replaceAll("0x\\p{XDigit}+", "0x").replaceAll("@\\p{XDigit}+", "@"));
    }
}

class DefinedSample {
    static { System.out.println("initialized"); }
}
