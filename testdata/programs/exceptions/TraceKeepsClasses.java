// An exception keeps the classes of its frames loaded until it is itself unreachable.
import java.lang.ref.WeakReference;

public class TraceKeepsClasses {
    public static class Maker implements java.util.function.Supplier<Throwable> {
        public Throwable get() { return new Throwable(); }
    }

    static class Loader extends ClassLoader {
        Loader() { super("plugin", null); }

        Class<?> copy(String name) throws Exception {
            byte[] bytes = getSystemResourceAsStream(name + ".class").readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    static Throwable kept;

    static WeakReference<ClassLoader> make() throws Exception {
        Loader loader = new Loader();
        kept = (Throwable) ((java.util.function.Supplier<?>) loader.copy("TraceKeepsClasses$Maker").getConstructor().newInstance()).get();
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        WeakReference<ClassLoader> loader = make();
        System.gc();
        System.out.println("loaded: " + !loader.refersTo(null));
        System.out.println(kept.getStackTrace()[0]);
        kept = null;
        for (int i = 0; i < 20 && !loader.refersTo(null); i++) { System.gc(); Thread.sleep(10); }
        System.out.println("loaded: " + !loader.refersTo(null));
    }
}
