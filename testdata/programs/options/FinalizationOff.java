import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;

public class FinalizationOff {
    static volatile boolean finalized;

    @Override
    @SuppressWarnings("removal")
    protected void finalize() {
        finalized = true;
    }

    public static void main(String[] args) throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        PhantomReference<Object> phantom = new PhantomReference<>(new FinalizationOff(), queue);
        do System.gc(); while (queue.remove(50) != phantom);
        System.out.println("finalized: " + finalized);
        System.out.println("thread: " + Thread.getAllStackTraces().keySet().stream().anyMatch(it -> it.getName().equals("Finalizer")));
    }
}
// @flags --finalization=disabled
// @min-jdk 21
