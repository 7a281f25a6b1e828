// System.exit in any thread runs the hooks and ends the VM with its status modulo 256, though main is still running.
public class ExitFromThread {
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        new Thread(() -> { try { System.exit(256 + 7); } finally { System.out.println("finally ran"); } }).start();
        while (true) { }
    }
}
// @exit 7
