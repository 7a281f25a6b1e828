// Which protection domains a permission check sees, whatever lies between them on the stack, and when it is hot.
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.net.*;
import java.security.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

@SuppressWarnings("removal")
public class StackContexts {
    static final Permission WANTED = new RuntimePermission("wanted"), OTHER = new RuntimePermission("other");

    /** Runs without permissions. */
    public static class Plugin implements Function<String, UnaryOperator<BooleanSupplier>> {
        public UnaryOperator<BooleanSupplier> apply(String way) {
            return switch (way) {
                case "call" -> inner -> () -> inner.getAsBoolean();
                case "reference" -> inner -> inner::getAsBoolean;
                default -> inner -> () -> AccessController.doPrivileged((PrivilegedAction<Boolean>) inner::getAsBoolean);
            };
        }
    }

    static class Manager extends SecurityManager {
        List<String> callers() {
            return Arrays.stream(getClassContext()).map(it -> it.getName().replaceAll("\\$\\$Lambda.*", "(lambda)")).toList();
        }
    }

    static boolean check() {
        try { AccessController.checkPermission(WANTED); return true; } catch (AccessControlException e) { return false; }
    }

    public static List<String> callers() { return ((Manager) System.getSecurityManager()).callers(); }

    static void show(String title, BooleanSupplier test) {
        boolean first = test.getAsBoolean();
        int same = 0;
        for (int i = 0; i < 150; i++) if (test.getAsBoolean() == first) same++;
        System.out.println(title + ": " + first + " " + same);
    }

    static boolean inThread(ThreadFactory factory) {
        boolean[] result = {false};
        Thread thread = factory.newThread(() -> result[0] = check());
        thread.start();
        try { thread.join(); } catch (InterruptedException e) { throw new AssertionError(e); }
        return result[0];
    }

    static final MethodHandle PRIVILEGED;
    static {
        try {
            PRIVILEGED = MethodHandles.lookup().findStatic(AccessController.class, "doPrivileged", MethodType.methodType(Object.class, PrivilegedAction.class));
        } catch (ReflectiveOperationException e) { throw new AssertionError(e); }
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Throwable {
        ProtectionDomain own = StackContexts.class.getProtectionDomain();
        Policy.setPolicy(new Policy() {
            @Override public boolean implies(ProtectionDomain domain, Permission permission) { return domain == own; }
        });
        System.setSecurityManager(new Manager());
        var loader = new URLClassLoader(new URL[] {own.getCodeSource().getLocation()}, null);
        var plugin = (Function<String, UnaryOperator<BooleanSupplier>>) loader.loadClass("StackContexts$Plugin").getConstructor().newInstance();
        var through = plugin.apply("call");
        var none = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, null)});
        PrivilegedAction<Boolean> action = StackContexts::check;
        Method reflected = AccessController.class.getMethod("doPrivileged", PrivilegedAction.class);

        show("own", StackContexts::check);
        for (String way : List.of("call", "reference", "privileged")) show(way, plugin.apply(way).apply(StackContexts::check));
        show("privileged below", through.apply(() -> AccessController.doPrivileged(action)));
        show("with a context", () -> AccessController.doPrivileged(action, none));
        show("with a new context", () -> AccessController.doPrivileged(action, new AccessControlContext(none, null)));
        show("limited to it", through.apply(() -> AccessController.doPrivileged(action, null, WANTED)));
        show("limited to another", through.apply(() -> AccessController.doPrivileged(action, null, OTHER)));
        show("with a combiner", through.apply(() -> AccessController.doPrivilegedWithCombiner(action)));
        show("with an exception", through.apply(() -> {
            try { return AccessController.doPrivileged((PrivilegedExceptionAction<Boolean>) StackContexts::check, none); }
            catch (PrivilegedActionException e) { throw new AssertionError(e); }
        }));
        show("by reflection", through.apply(() -> {
            try { return (Boolean) reflected.invoke(null, action); } catch (Exception e) { throw new AssertionError(e); }
        }));
        show("by a handle", through.apply(() -> {
            try { return (Boolean) (Object) PRIVILEGED.invokeExact(action); } catch (Throwable e) { throw new AssertionError(e); }
        }));
        System.out.println("inherited: " + inThread(Thread::new) + " " + through.apply(() -> inThread(Thread::new)).getAsBoolean());
        if (Runtime.version().feature() >= 21) {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            var virtual = (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
            System.out.println("virtual: " + inThread(virtual) + " "
                + inThread(task -> virtual.newThread(() -> AccessController.doPrivileged((PrivilegedAction<Void>) () -> { task.run(); return null; }))));
        }

        DomainCombiner printing = (current, assigned) -> {
            for (ProtectionDomain domain : current) System.out.print(domain == own ? "own " : "plugin ");
            System.out.println();
            return current;
        };
        AccessController.doPrivileged((PrivilegedAction<Boolean>) () -> through.apply(() -> AccessController.getContext() != null).getAsBoolean(),
            new AccessControlContext(none, printing));

        Supplier<List<String>> lambda = StackContexts::callers;
        System.out.println(lambda.get());
        System.out.println(StackContexts.class.getMethod("callers").invoke(null));
        System.out.println((List<?>) MethodHandles.lookup().findStatic(StackContexts.class, "callers", MethodType.methodType(List.class)).invokeExact());
    }
}
// @max-jdk 21
// @flags -Djava.security.manager=allow
