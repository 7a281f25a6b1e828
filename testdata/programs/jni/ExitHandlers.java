// A library's destructor waits for a thread of its own, which detaches itself after the VM has ended.
public class ExitHandlers {
    public static void main(String[] args) {
        System.load(new java.io.File(System.getProperty("java.class.path"), "libExitHandlers.so").getAbsolutePath());
        System.out.println("main ends");
    }
}
// @timeout 20
