// Method.invoke and Constructor.newInstance when the VM itself converts the arguments and makes the call.
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.concurrent.Callable;

public class NativeAccessors {
    interface Greeter { default String greet() { return "default"; } }
    static class Base implements Greeter {
        private String own() { return "base"; }
        String shared() { return "base"; }
        final char last() { return 'z'; }
    }
    static class Derived extends Base {
        String own() { return "derived"; }
        @Override String shared() { return "derived"; }
        @Override public String greet() { return "overridden"; }
    }
    static class Lazy {
        static { System.out.println("Lazy initialized"); }
        static void touch(int unused) {}
    }
    static class Broken {
        static { if (true) throw new IllegalStateException("in the initializer"); }
        static void touch() {}
    }
    static class Fussy { Fussy(long n) { if (n < 0) throw new ArithmeticException("negative"); } }
    abstract static class Shape {}

    static String all(boolean z, byte b, char c, short s, int i, long j, float f, double d, CharSequence text) {
        return z + " " + b + " " + c + " " + s + " " + i + " " + j + " " + f + " " + d + " " + text;
    }
    static byte narrow() { return -1; }
    static void nothing() {}
    static void fail() throws Exception { throw new java.io.IOException("checked"); }

    public static void main(String[] args) {
        attempt("exact", () -> call("all", null, true, (byte) 1, 'c', (short) 2, 3, 4L, 5f, 6.0, "text"));
        attempt("widened", () -> call("all", null, false, (byte) -1, 'c', (byte) -2, 'A', -4, 5L, 6f, null));
        attempt("char to short", () -> call("all", null, true, (byte) 1, 'c', 'c', 3, 4L, 5f, 6.0, ""));
        attempt("wrong reference", () -> call("all", null, true, (byte) 1, 'c', (short) 2, 3, 4L, 5f, 6.0, 7));
        attempt("null for a primitive", () -> call("all", null, null, (byte) 1, 'c', (short) 2, 3, 4L, 5f, 6.0, ""));
        attempt("too few", () -> call("all", null, true));
        attempt("no array", () -> call("nothing", "ignored", (Object[]) null));
        attempt("result type", () -> call("narrow", null).getClass() + " " + call("narrow", null));
        attempt("thrown", () -> call("fail", null));
        attempt("private", () -> find(Base.class, "own").invoke(new Derived()));
        attempt("virtual", () -> find(Base.class, "shared").invoke(new Derived()));
        attempt("final", () -> find(Base.class, "last").invoke(new Derived()));
        attempt("default", () -> find(Greeter.class, "greet").invoke(new Base()));
        attempt("interface", () -> find(Greeter.class, "greet").invoke(new Derived()));
        attempt("on an array", () -> find(Object.class, "getClass").invoke(new int[0]));
        attempt("wrong receiver", () -> find(Base.class, "shared").invoke("text"));
        attempt("null receiver", () -> find(Base.class, "shared").invoke(null));
        attempt("initializes first", () -> find(Lazy.class, "touch").invoke(null, "text"));
        attempt("failed initializer", () -> find(Broken.class, "touch").invoke(null));
        attempt("constructor", () -> Fussy.class.getDeclaredConstructors()[0].newInstance(1).getClass());
        attempt("constructor throws", () -> Fussy.class.getDeclaredConstructors()[0].newInstance(-1));
        attempt("constructor arguments", () -> Fussy.class.getDeclaredConstructors()[0].newInstance(1.0));
        attempt("abstract", () -> Shape.class.getDeclaredConstructors()[0].newInstance());
    }

    static Method find(Class<?> owner, String name) {
        for (Method method : owner.getDeclaredMethods()) {
            if (method.getName().equals(name)) return method;
        }
        throw new AssertionError(name);
    }

    static Object call(String name, Object receiver, Object... arguments) throws Exception {
        return find(NativeAccessors.class, name).invoke(receiver, arguments);
    }

    static void attempt(String label, Callable<Object> work) {
        try {
            System.out.println(label + ": " + work.call());
        } catch (InvocationTargetException | ExceptionInInitializerError e) {
            System.out.println(label + ": " + e + " of " + e.getCause());
        } catch (NullPointerException e) {
            System.out.println(label + ": " + e.getClass());
        } catch (Exception e) {
            System.out.println(label + ": " + e);
        }
    }
}
// @flags -Dsun.reflect.inflationThreshold=1000000 -Djdk.reflect.useNativeAccessorOnly=true
