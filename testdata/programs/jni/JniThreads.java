// Threads that C code attaches, and a library's way from JNI_OnLoad to JNI_OnUnload under a loader of its own.
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;

public class JniThreads {
    static final Path FOLDER = Path.of(System.getProperty("java.class.path"));
    static final ThreadGroup GROUP = new ThreadGroup("natives");
    static final Object LOCK = new Object();
    static Thread last;

    public static class Plugin {
        static boolean greeted;

        public static void load(String path) {
            System.load(path);
            System.out.println("JNI_OnLoad found the plugin's own class: " + greeted);
        }
    }

    static native String inNewThread(String name, ThreadGroup group, boolean daemon, boolean detachLate);
    static native String inThisThread();

    static void visit(boolean fail) {
        last = Thread.currentThread();
        System.gc();
        System.out.println(last.getName() + " " + last.getThreadGroup().getName() + " " + last.isDaemon() + " "
                + last.getState() + " " + new Throwable().getStackTrace().length);
        if (fail) throw new IllegalStateException("left pending");
    }

    static void loadPlugin(Path library) throws Exception {
        try (var loader = new URLClassLoader(new URL[] {FOLDER.toUri().toURL()}, null)) {
            loader.loadClass("JniThreads$Plugin").getMethod("load", String.class).invoke(null, library.toString());
        }
    }

    public static void main(String[] args) throws Exception {
        Path library = FOLDER.resolve("libJniThreads.so");
        Plugin.load(library.toString());
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> System.out.println("uncaught in " + thread.getName() + ": " + e));
        System.out.println(inThisThread());
        System.out.println(inNewThread("worker", GROUP, false, false) + " " + last.getState());
        System.out.println(inNewThread(null, null, true, false) + " " + last.isAlive());
        System.out.println(inNewThread("late", null, false, true) + " " + last.isAlive());
        synchronized (LOCK) {
            System.out.println("detaching released the monitor");
        }

        loadPlugin(Files.copy(library, Path.of("libcopy.so").toAbsolutePath()));
        while (System.getProperty("unloaded") == null) {
            System.gc();
            Thread.sleep(10);
        }
        System.out.println("JNI_OnUnload ran");

        Path broken = Files.writeString(Path.of("libbroken.so").toAbsolutePath(), "");
        for (Path path : new Path[] {broken, broken.resolveSibling("libabsent.so")}) {
            try {
                System.load(path.toString());
            } catch (UnsatisfiedLinkError e) {
                System.out.println(e.getMessage().replace(broken.getParent().toString(), "."));
            }
        }
    }
}
