// Programs can handle signals, except those that the VM needs. TERM runs the hooks and exits with 128 + 15.
import java.util.concurrent.Semaphore;
import sun.misc.Signal;
import sun.misc.SignalHandler;

public class SignalHandlers {
    public static void main(String[] args) throws Exception {
        Semaphore handled = new Semaphore(0);
        SignalHandler handler = signal -> {
            System.out.println(signal + " " + signal.getNumber() + " on " + Thread.currentThread().getName());
            handled.release();
        };
        Signal signal = new Signal("USR1");
        System.out.println("was default: " + (Signal.handle(signal, handler) == SignalHandler.SIG_DFL));
        for (int i = 0; i < 2; i++) { Signal.raise(signal); handled.acquire(); }
        System.out.println("was ours: " + (Signal.handle(signal, SignalHandler.SIG_IGN) == handler));
        for (String name : new String[] {"QUIT", "SEGV", "KILL", "NOSUCH"}) {
            try { Signal.handle(new Signal(name), handler); } catch (IllegalArgumentException e) { System.out.println(e); }
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Signal.raise(new Signal("TERM"));
        handled.acquire();
    }
}
// @exit 143
