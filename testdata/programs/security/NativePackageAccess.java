// JNI's FindClass asks the security manager about a class that the loader has found before, but only in JNI_OnLoad.
import java.security.*;

@SuppressWarnings("removal")
public class NativePackageAccess {
    static native boolean foundOnLoad();
    static native Class<?> find();

    public static void main(String[] args) throws Exception {
        String library = new java.io.File(System.getProperty("java.class.path"), "libNativePackageAccess.so").getAbsolutePath();
        Class.forName("sun.misc.Signal", false, NativePackageAccess.class.getClassLoader());
        Policy.setPolicy(new Policy() {
            @Override public boolean implies(ProtectionDomain domain, Permission permission) {
                return !permission.getName().equals("accessClassInPackage.sun.misc");
            }
        });
        System.setSecurityManager(new SecurityManager());
        System.load(library);
        System.out.println(foundOnLoad() + " " + find());
    }
}
// @max-jdk 21
// @flags -Djava.security.manager=allow
