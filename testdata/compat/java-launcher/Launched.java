/** Ends in the way that its argument names. */
public class Launched {
    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    public static void main(String[] args) throws Exception {
        System.out.println("the VM of JAVA_HOME: " + System.getenv("VERSION").contains(System.getProperty("java.vm.name")));
        try {
            recurse(0);
        } catch (StackOverflowError expected) {
            System.out.println("the stack of " + Thread.currentThread().getName() + " has an end");
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread main = Thread.currentThread();
        new Thread(() -> {
            try {
                main.join();
                System.out.println("main has ended");
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }).start();
        switch (args[0]) {
            case "throw" -> throw new IllegalStateException("thrown");
            case "exit" -> System.exit(7);
            case "signal" -> {
                new ProcessBuilder("bash", "-c", "kill " + ProcessHandle.current().pid()).start();
                Thread.sleep(60_000);
            }
        }
    }
}
