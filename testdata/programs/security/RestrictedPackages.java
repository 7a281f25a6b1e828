// Each way in which code names a class asks the security manager about its package, once for each protection domain.
import java.lang.invoke.*;
import java.net.*;
import java.security.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;
import java.util.zip.*;

@SuppressWarnings("removal")
public class RestrictedPackages {
    public static class Constant implements Callable<Object> { public Object call() { return CRC32.class; } }
    public static class Array implements Callable<Object> { public Object call() { return CRC32[][].class; } }
    public static class Creation implements Callable<Object> { public Object call() { return new CRC32().getValue(); } }
    public static class ByName implements Callable<Object> {
        public Object call() throws Exception { return Class.forName("java.util.zip.CRC32"); }
    }
    public static class ByNameAndLoader implements Callable<Object> {
        public Object call() throws Exception { return Class.forName("[Ljava.util.zip.CRC32;", false, getClass().getClassLoader()); }
    }
    public static class Subclass extends CRC32 implements Callable<Object> { public Object call() { return "made"; } }
    public static class Verified implements Callable<Object> {
        static Exception widen(ZipException e) { return e; }
        public Object call() { return "verified"; }
    }
    public static class FieldType implements Callable<Object> {
        public CRC32 field;
        public Object call() { return getClass().getFields().length; }
    }
    public static class ParameterType implements Callable<Object> {
        public void take(CRC32 sum) {}
        public Object call() { return getClass().getDeclaredMethods().length; }
    }
    public static class LambdaType implements Callable<Object> {
        public Object call() { Consumer<CRC32> consumer = sum -> {}; return consumer != null; }
    }
    public static class MethodReference implements Callable<Object> {
        public Object call() { Supplier<Object> supplier = CRC32::new; return supplier != null; }
    }
    public static class HandleType implements Callable<Object> {
        public Object call() {
            try { return (Object) MethodHandles.identity(Object.class).invoke((CRC32) null); }
            catch (RuntimeException e) { throw e; } catch (Throwable e) { throw new AssertionError(e); }
        }
    }
    public static class Component implements Callable<Object> {
        record Sum(CRC32 sum) {}
        public Object call() { return new Sum(null).hashCode(); }
    }
    public static class Unrestricted implements Callable<Object> {
        record Pair(int a, String b) {}
        public Object call() { Function<Integer, String> f = n -> "" + new Pair(n, "b"); return f.apply(1); }
    }

    static Object attempt(ClassLoader loader, String name) {
        try {
            return ((Callable<?>) loader.loadClass("RestrictedPackages$" + name).getConstructor().newInstance()).call();
        } catch (Throwable e) {
            return e.getClass().getName() + (e.getCause() == null ? "" : " from " + e.getCause().getClass().getName());
        }
    }

    static ClassLoader loader() {
        return new URLClassLoader(new URL[] {RestrictedPackages.class.getProtectionDomain().getCodeSource().getLocation()}, null);
    }

    public static void main(String[] args) throws Exception {
        Security.setProperty("package.access", "java.util.zip.");
        ProtectionDomain own = RestrictedPackages.class.getProtectionDomain();
        Policy.setPolicy(new Policy() {
            @Override public boolean implies(ProtectionDomain domain, Permission permission) { return domain == own; }
        });
        ClassLoader used = loader(), merelyLoaded = loader();
        System.out.println("before: " + attempt(used, "Constant"));
        Class.forName("java.util.zip.CRC32", false, merelyLoaded);
        System.setSecurityManager(new SecurityManager());

        for (String name : List.of("Constant", "Array", "Creation", "ByName", "ByNameAndLoader", "Subclass", "Verified",
                "FieldType", "ParameterType", "LambdaType", "MethodReference", "HandleType", "Component", "Unrestricted")) {
            System.out.println(name + ": " + attempt(loader(), name));
        }
        System.out.println("used before: " + attempt(used, "Creation") + ", " + attempt(used, "MethodReference"));
        System.out.println("loaded for another domain: " + attempt(merelyLoaded, "Constant"));
        System.setSecurityManager(null);
        System.out.println("a refusal is not final: " + attempt(merelyLoaded, "Constant"));
    }
}
// @max-jdk 21
// @flags -Djava.security.manager=allow
