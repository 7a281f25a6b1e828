// JDK 17 only: there these methods still work.
public class StopAndSuspend {
    static volatile long rounds;

    @SuppressWarnings({"removal", "deprecation"})
    public static void main(String[] args) throws Exception {
        Thread busy = new Thread(() -> { while (true) rounds++; });
        busy.setDaemon(true);
        busy.start();
        while (rounds == 0) Thread.yield();
        try { busy.suspend(); busy.resume(); System.out.println("suspended and resumed"); }
        catch (RuntimeException e) { System.out.println(e); }
        try { busy.stop(); } catch (RuntimeException e) { System.out.println(e); }
        busy.join(2000);
        System.out.println("alive: " + busy.isAlive());
    }
}
// @max-jdk 17
