// Hot code keeps its meaning when what the compiler has assumed stops being true.
import java.io.*;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.function.*;

public class Guesses {
    static final int HOT = 200_000;

    static class Base { int value() { return 1; } }
    static class Late extends Base { static { System.out.println("Late is initialized"); } int value() { return 2; } }
    static class Cold { static int seen = announce(); static int announce() { System.out.println("Cold is initialized"); return 40; } }
    public static class Plugin implements IntSupplier { public int getAsInt() { return 3; } }

    static int call(Base base) { return base.value(); }
    static int rarely(int i) { return i == HOT - 1 ? Cold.seen : 1; }
    static int inner(int[] values, int i) { return values[i]; }
    static int middle(int[] values, int i) { return inner(values, i) + 1; }
    static int outer(int[] values, int i) { return middle(values, i) * 2; }
    static int dive(int depth) { return depth == 0 ? 0 : dive(depth - 1) + 1; }
    static int use(IntSupplier supplier) { return supplier.getAsInt(); }
    static PrintStream out() { return System.out; }
    static int one() { return 1; }
    static int two() { return 2; }

    static final MutableCallSite SITE = new MutableCallSite(MethodType.methodType(int.class));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();
    static volatile boolean stop;

    static IntSupplier plugin() throws Exception {
        byte[] bytes = Guesses.class.getResourceAsStream("Guesses$Plugin.class").readAllBytes();
        class Loader extends ClassLoader { Class<?> define() { return defineClass(null, bytes, 0, bytes.length); } }
        return (IntSupplier) new Loader().define().getConstructor().newInstance();
    }

    public static void main(String[] args) throws Throwable {
        long sum = 0;
        Base base = new Base();
        for (int i = 0; i < HOT; i++) sum += call(i == HOT - 2 ? base = new Late() : base);
        System.out.println("a new subclass: " + sum);

        sum = 0;
        for (int i = 0; i < HOT; i++) sum += rarely(i);
        System.out.println("a path never taken: " + sum);

        int[] values = new int[HOT];
        try {
            for (int i = 0; ; i++) sum += outer(values, i);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println("inlined frames: " + e.getMessage() + " " + Arrays.toString(e.getStackTrace()) + " " + sum);
        }

        for (int i = 0; i < HOT / 100; i++) sum += dive(100);
        try { dive(-1); } catch (StackOverflowError e) { System.out.println("overflow, then " + dive(5000)); }

        PrintStream original = System.out, other = new PrintStream(new ByteArrayOutputStream());
        int changes = 0;
        for (int i = 0; i < HOT; i++) {
            if (i == HOT - 10) System.setOut(other);
            if (out() != original) changes++;
        }
        System.setOut(original);
        System.out.println("System.out is final but changes: " + changes);

        sum = 0;
        for (String name : List.of("one", "two")) {
            SITE.setTarget(MethodHandles.lookup().findStatic(Guesses.class, name, SITE.type()));
            for (int i = 0; i < HOT; i++) sum += (int) INVOKER.invokeExact();
        }
        System.out.println("a call site's new target: " + sum);

        IntSupplier plugin = plugin();
        WeakReference<Class<?>> unloaded = new WeakReference<>(plugin.getClass());
        for (int i = 0; i < HOT; i++) sum += use(plugin);
        plugin = null;
        for (int i = 0; i < 20 && unloaded.get() != null; i++) { System.gc(); Thread.sleep(10); }
        System.out.println("an inlined class is unloaded: " + (unloaded.get() == null) + " " + use(() -> 4) + " " + use(plugin()));

        Thread spinner = new Thread(() -> { long n = 0; while (!stop) n++; });
        spinner.start();
        for (int i = 0; i < 5; i++) { Thread.sleep(20); System.gc(); }
        stop = true;
        spinner.join();
        System.out.println("a loop with no calls stops for the collector");
    }
}
