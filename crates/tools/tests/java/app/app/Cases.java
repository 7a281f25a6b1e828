package app;

import extra.Tool;
import java.lang.invoke.MethodHandle;
import java.util.ServiceLoader;
import java.util.stream.IntStream;
import lib.Style;
import lib.Text;

/** Each nested class with a main method is a program to check. */
public class Cases {
    static void pad() { Text.pad(1); }

    static boolean isPresent(String name) {
        try { return Class.forName(name) != null; } catch (ClassNotFoundException absent) { return false; }
    }

    interface Action { void act(); }
    static class Padding implements Action { public void act() { Text.pad(2); } }
    static class Resting implements Action { public void act() {} }
    static class Plain implements Style {}
    static class Holder { static String padded = Text.pad(3); }
    public static class Provider implements Runnable { public void run() { Text.pad(4); } }

    public static class Method { public static void main(String[] a) { pad(); } }
    public static class Field { public static void main(String[] a) { Text.width = 1; } }
    public static class Lambda { public static void main(String[] a) { IntStream.of(1).mapToObj(Text::pad); } }
    public static class Virtual { public static void main(String[] a) { Action it = new Padding(); it.act(); } }
    public static class Callback { public static void main(String[] a) { new Thread(new Provider()).start(); } }
    public static class Service { public static void main(String[] a) { ServiceLoader.load(Runnable.class); } }
    public static class Initializer { public static void main(String[] a) { Holder.padded.length(); } }
    public static class NowStatic { public static void main(String[] a) { new Text().trim(); } }
    public static class Unimplemented { public static void main(String[] a) { Style it = new Plain(); it.apply(); } }
    public static class Private { public static void main(String[] a) { Text.reset(); } }
    public static class Absent { public static void main(String[] a) { if (a.length > 0) Tool.use(); } }
    public static class Transitive { public static void main(String[] a) { Text.always(); } }
    public static class Optional { public static void main(String[] a) { Text.perhaps(false); Text.debug(false); } }
    public static class Internal { public static void main(String[] a) { sun.security.util.Debug.isOn(""); } }

    public static class Verifier {
        public static void main(String[] a) {}
        static Exception never(Tool tool) { return tool; }
    }

    public static class Handled {
        public static void main(String[] a) { try { pad(); } catch (LinkageError expected) {} }
    }

    public static class CatchAll {
        public static void main(String[] a) { try { pad(); } catch (Throwable expected) {} }
    }

    public static class WrongHandler {
        public static void main(String[] a) { try { pad(); } catch (NoClassDefFoundError | Exception other) {} }
    }

    public static class AfterHandler {
        public static void main(String[] a) { try { pad(); } catch (NoSuchMethodError expected) {} pad(); }
    }

    public static class Rethrown {
        public static void main(String[] a) { try { pad(); } catch (Throwable it) { throw new Error(it); } }
    }

    public static class Flag {
        static final boolean HAS_TOOL = isPresent("extra.Tool");

        public static void main(String[] a) { if (HAS_TOOL) Tool.use(); }
    }

    public static class Probe {
        public static void main(String[] a) {
            try { Class.forName("extra.Tool"); } catch (ClassNotFoundException absent) { return; }
            Tool.use();
        }
    }

    public static class AfterProbe {
        public static void main(String[] a) {
            try { Class.forName("extra.Tool"); } catch (ClassNotFoundException absent) {}
            Tool.use();
        }
    }

    /** A type in a descriptor, a class that is never made, and a signature polymorphic call. */
    public static class Harmless {
        public static void main(String[] a) throws Throwable {
            Action it = new Resting();
            it.act();
            take(null, null);
        }

        static void take(Tool tool, MethodHandle handle) throws Throwable { handle.invokeExact(1, "text"); }
    }
}
