import java.net.*;

// JDK 17. Code of a loader whose parent is the boot loader names a class of a package in `package.access`.
public class PackageAccess {
    public static class Plugin implements Runnable {
        public void run() { System.out.println("reached " + sun.misc.Signal.class); }
    }

    @SuppressWarnings("removal")
    public static void main(String[] args) throws Exception {
        URL home = PackageAccess.class.getProtectionDomain().getCodeSource().getLocation();
        Runnable plugin = (Runnable) new URLClassLoader(new URL[] {home}, null).loadClass("PackageAccess$Plugin").getConstructor().newInstance();
        System.setSecurityManager(new SecurityManager());
        try { plugin.run(); } catch (SecurityException e) { System.out.println("denied"); }
    }
}
// @max-jdk 21
// @flags -Djava.security.manager=allow
