import java.lang.invoke.*;

/** A compiled loop sees that another thread has invalidated a switch point. */
public class SwitchPointSpin {
    static final SwitchPoint POINT = new SwitchPoint();
    static final MethodHandle VALID = POINT.guardWithTest(MethodHandles.constant(boolean.class, true), MethodHandles.constant(boolean.class, false));
    static long spin(long limit) throws Throwable {
        long n = 0;
        while ((boolean) VALID.invokeExact() && n != limit) n++;
        return n;
    }
    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 20000; i++) spin(50);
        Thread t = new Thread(() -> { try { spin(-1); } catch (Throwable e) { e.printStackTrace(); } });
        t.setDaemon(true); t.start();
        Thread.sleep(300);
        SwitchPoint.invalidateAll(new SwitchPoint[] {POINT});
        t.join();
        System.out.println("stopped");
    }
}
// @flags -Xbatch
