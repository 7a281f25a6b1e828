// Metrics libraries listen to the collectors' beans, and cast them to the JDK's extended interface.
import java.lang.management.*;
import java.util.concurrent.*;
import javax.management.NotificationEmitter;

public class GcBeans {
    public static void main(String[] args) throws Exception {
        var heard = new CountDownLatch(1);
        boolean extended = true;
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            extended &= bean instanceof com.sun.management.GarbageCollectorMXBean;
            if (bean instanceof NotificationEmitter emitter) {
                emitter.addNotificationListener((note, back) -> heard.countDown(), null, null);
            }
        }
        System.gc();
        System.out.println("extended beans: " + extended);
        System.out.println("notified: " + heard.await(60, TimeUnit.SECONDS));
    }
}
// @stress 20000
