// Continuations nest, say why they are pinned, keep their frames' objects and classes alive, and die when unreachable.
import java.io.InputStream;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.util.*;

public class Continuations {
    static final Class<?> CONTINUATION = type("Continuation"), SCOPE = type("ContinuationScope");

    static Class<?> type(String name) {
        try { return Class.forName("jdk.internal.vm." + name); } catch (Exception e) { throw new AssertionError(e); }
    }

    static Object call(Object receiver, String name, Object... args) {
        try {
            return CONTINUATION.getMethod(name, args.length == 0 ? null : new Class<?>[] {SCOPE}).invoke(receiver, args);
        } catch (InvocationTargetException e) {
            throw (RuntimeException) e.getCause();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static Object make(Object scope, Runnable body) {
        try { return CONTINUATION.getConstructor(SCOPE, Runnable.class).newInstance(scope, body); }
        catch (Exception e) { throw new AssertionError(e); }
    }

    static Object outer, inner;
    static WeakReference<Object> weak;

    static void tryToLeave(String where) {
        System.out.print(where + ": ");
        try { call(null, "yield", outer); System.out.println("left"); }
        catch (IllegalStateException e) { System.out.println(e.getMessage() + " " + call(null, "isPinned", outer)); }
    }

    static class Initializer {
        static { tryToLeave("initializer"); }
    }

    
    public static class Plugin {
        public static void run(Runnable pause) {
            pause.run();
            System.out.println("back in the plugin");
        }
    }

    static Class<?> loadPlugin() {
        try (InputStream in = Continuations.class.getResourceAsStream("Continuations$Plugin.class")) {
            byte[] bytes = in.readAllBytes();
            Class<?> plugin = new ClassLoader(null) {
                Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
            }.define();
            weak = new WeakReference<>(plugin.getClassLoader());
            return plugin;
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static boolean isCollected() {
        System.gc();
        return weak.refersTo(null);
    }

    static void hold() {
        Object held = new Object();
        weak = new WeakReference<>(held);
        call(null, "yield", outer);
        Reference.reachabilityFence(held);
    }

    public static void main(String[] args) throws Exception {
        outer = SCOPE.getConstructor(String.class).newInstance("outer");
        inner = SCOPE.getConstructor(String.class).newInstance("inner");

        Object nest = make(outer, () -> {
            Object child = make(inner, () -> {
                for (int i = 0; i < 2; i++) {
                    System.out.println("child " + i);
                    call(null, "yield", inner);
                    call(null, "yield", outer);
                }
            });
            while (!(boolean) call(child, "isDone")) {
                call(child, "run");
                System.out.println("parent");
            }
        });
        while (!(boolean) call(nest, "isDone")) {
            Thread other = new Thread(() -> call(nest, "run"));
            other.start();
            other.join();
            System.out.println("main");
        }

        Object pins = make(outer, () -> {
            new Initializer();
            synchronized (args) { tryToLeave("monitor"); }
            call(null, "pin");
            tryToLeave("critical section");
            call(null, "unpin");
            try { call(null, "unpin"); } catch (IllegalStateException e) { System.out.println(e); }
            tryToLeave("free");
            throw new ArithmeticException("out of the continuation");
        });
        try { while (true) call(pins, "run"); } catch (ArithmeticException e) { System.out.println(e); }

        Object holder = make(outer, Continuations::hold);
        call(holder, "run");
        System.out.println("collected while parked: " + isCollected());
        for (StackTraceElement frame : (StackTraceElement[]) call(holder, "getStackTrace")) {
            if (frame.getModuleName() == null) System.out.println(frame);
        }
        call(holder, "run");
        System.out.println("collected when done: " + isCollected() + " " + call(holder, "isDone"));
        holder = make(outer, Continuations::hold);
        call(holder, "run");
        holder = null;
        System.out.println("collected with the continuation: " + isCollected());

        Object plugin = make(outer, () -> {
            try {
                loadPlugin().getMethod("run", Runnable.class).invoke(null, (Runnable) () -> call(null, "yield", outer));
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        });
        call(plugin, "run");
        System.out.println("unloaded while parked: " + isCollected());
        call(plugin, "run");
    }
}
// @min-jdk 21
// @flags --add-opens java.base/jdk.internal.vm=ALL-UNNAMED
