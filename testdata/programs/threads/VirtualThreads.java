// Virtual threads run, sleep, park and walk their stacks, and scoped values survive a stack overflow.
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;

public class VirtualThreads {
    static final ScopedValue<String> USER = ScopedValue.newInstance();

    static void rebind(int depth) { ScopedValue.where(USER, "level " + depth).run(() -> rebind(depth + 1)); }

    public static void main(String[] args) throws Exception {
        AtomicInteger sum = new AtomicInteger();
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 1; i <= 50; i++) {
                int term = i;
                executor.submit(() -> { Thread.sleep(1); return sum.addAndGet(term); });
            }
        }
        System.out.println(sum);
        Thread.ofVirtual().name("v").start(() -> {
            Thread self = Thread.currentThread();
            System.out.println(self.getName() + " " + self.isVirtual() + " " + self.isDaemon());
            System.out.println("listed: " + Thread.getAllStackTraces().containsKey(self));
            System.out.println(StackWalker.getInstance().walk(frames -> frames.findFirst().get().getClassName()).toString());
        }).join();
        ScopedValue.where(USER, "outer").run(() -> {
            ScopedValue.where(USER, "inner").run(() -> System.out.println(USER.get()));
            try { rebind(0); } catch (StackOverflowError e) { System.out.println("after the overflow: " + USER.get()); }
        });
        System.out.println(USER.isBound());
    }
}
// @min-jdk 25
// @stress 1000
