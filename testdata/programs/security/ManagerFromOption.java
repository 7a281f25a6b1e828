// A security manager that the command line names is in force from the start, with the default policy.
@SuppressWarnings("removal")
public class ManagerFromOption {
    static void attempt(java.util.concurrent.Callable<?> action) {
        try { action.call(); System.out.println("allowed"); } catch (Exception e) { System.out.println(e); }
    }

    public static void main(String[] args) {
        System.out.println(System.getSecurityManager().getClass());
        attempt(() -> System.getProperty("java.version"));
        attempt(() -> System.getProperty("user.home"));
        attempt(() -> new java.io.FileOutputStream("written"));
        attempt(() -> Class.forName("sun.misc.Signal"));
        attempt(() -> String.format("%s %.1f", java.time.Duration.ZERO, 1.5));
    }
}
// @max-jdk 21
// @flags -Djava.security.manager
