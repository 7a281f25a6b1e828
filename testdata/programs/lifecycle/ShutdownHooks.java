// The VM waits for threads that are not daemons, then runs the hooks, and does not wait for daemons (JVMS 5.7).
import java.util.concurrent.locks.LockSupport;

public class ShutdownHooks {
    public static void main(String[] args) {
        Thread main = Thread.currentThread();
        Thread parked = new Thread(() -> { while (true) LockSupport.park(); });
        Thread spinning = new Thread(() -> { while (true) { } });
        for (Thread daemon : new Thread[] {parked, spinning}) { daemon.setDaemon(true); daemon.start(); }
        Thread late = new Thread(() -> {
            try { main.join(); } catch (InterruptedException e) { throw new AssertionError(e); }
            System.out.println("after main: " + main.getState() + " " + main.isAlive() + " " + main.getThreadGroup());
        });
        late.start();
        Thread removed = new Thread(() -> System.out.println("a removed hook ran"));
        Runtime.getRuntime().addShutdownHook(removed);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            System.out.println("hook: " + late.isAlive() + " " + parked.isAlive() + " " + spinning.isAlive());
            try { Runtime.getRuntime().addShutdownHook(removed); } catch (IllegalStateException e) { System.out.println(e); }
        }));
        System.out.println("removed: " + Runtime.getRuntime().removeShutdownHook(removed));
    }
}
