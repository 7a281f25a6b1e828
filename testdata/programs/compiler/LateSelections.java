// Hot code has seen one target for a call. Then come classes that javac would refuse, or that are in other run-time
// packages, or that take the place of unloaded ones.
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;

public class LateSelections {
    static final int WARM = 60_000;

    static byte[] bytesOf(String name, String... replacement) throws Exception {
        byte[] bytes = LateSelections.class.getResourceAsStream("LateSelections$" + name + ".class").readAllBytes();
        String file = new String(bytes, StandardCharsets.ISO_8859_1);
        return (replacement.length == 0 ? file : file.replace(replacement[0], replacement[1])).getBytes(StandardCharsets.ISO_8859_1);
    }

    @SuppressWarnings("unchecked")
    static <T> T instanceOf(Class<?> type) throws Exception { return (T) type.getConstructor().newInstance(); }

    /** An instance of a class in whose file one name stands for another of the same length. */
    static <T> T patched(String name, String... replacement) throws Exception {
        return instanceOf(MethodHandles.lookup().defineClass(bytesOf(name, replacement)));
    }

    static class Loader extends ClassLoader {
        Class<?> define(String name) throws Exception {
            byte[] bytes = bytesOf(name);
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static class Base { public int get() { return 1; } }
    public abstract static class Abstracted extends Base { public abstract int get(); }
    public static class Forgetful extends Abstracted { public int get() { return 2; } }
    static int call(Base it) { return it.get(); }

    public interface Face { default int get() { return 1; } }
    public interface Withdrawn extends Face { int get(); }
    public static class Plain implements Face { }
    public static class Lacking implements Withdrawn { public int get() { return 2; } }
    static int call(Face it) { return it.get(); }

    public interface Left { default int get() { return 1; } }
    public interface RightA { }
    public interface RightB { default int get() { return 2; } }
    public static class Single implements Left { }
    public static class Torn implements Left, RightA { }
    static int call(Left it) { return it.get(); }

    public static class Local { int get() { return 1; } }
    public static class Stranger extends Local { public int get() { return 2; } }
    public static class Neighbour extends Local { int get() { return 3; } }
    static int call(Local it) { return it.get(); }

    public interface Plugin { int get(); }
    public static class Plugin0 implements Plugin { public int get() { return 1; } }
    public static class Plugin1 implements Plugin { public int get() { return 2; } }
    public static class Plugin2 implements Plugin { int field = 3; public int get() { return field; } }
    static int call(Plugin it) { return it.get(); }

    interface Call { int run() throws Exception; }

    static String outcome(int times, Call call) throws Exception {
        try {
            long sum = 0;
            for (int i = 0; i < times; i++) sum += call.run();
            return "" + sum;
        } catch (IncompatibleClassChangeError e) {
            // Which subclass it is differs between releases.
            return "error";
        }
    }

    static WeakReference<Class<?>> usePlugin(int round) throws Exception {
        String name = "Plugin" + round % 3;
        Plugin plugin = instanceOf(round % 2 == 0
            ? new Loader().define(name) : MethodHandles.lookup().defineHiddenClass(bytesOf(name), false).lookupClass());
        System.out.print(name + " " + outcome(WARM, () -> call(plugin)));
        return new WeakReference<>(plugin.getClass());
    }

    public static void main(String[] args) throws Exception {
        System.out.println("abstract again in a class: " + outcome(WARM, () -> call(new Base()))
            + " " + outcome(1, () -> call((Base) patched("Forgetful", "get", "got"))));
        System.out.println("abstract again in an interface: " + outcome(WARM, () -> call(new Plain()))
            + " " + outcome(1, () -> call((Face) patched("Lacking", "get", "got"))));
        System.out.println("conflicting defaults: " + outcome(WARM, () -> call(new Single()))
            + " " + outcome(1, () -> call((Left) patched("Torn", "RightA", "RightB"))));

        System.out.print("package-private: " + outcome(WARM, () -> call(new Local())));
        Local stranger = instanceOf(new Loader().define("Stranger"));
        System.out.print(" " + outcome(WARM, () -> call(stranger)));
        System.out.println(" " + outcome(1, () -> call((Local) patched("Neighbour"))));

        for (int round = 0; round < 6; round++) {
            var used = usePlugin(round);
            for (int tries = 0; tries < 10 && !used.refersTo(null); tries++) System.gc();
            System.out.println(", unloaded " + used.refersTo(null));
        }
    }
}
// @stress 20000
