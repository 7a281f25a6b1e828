// A collection that runs beside the program does all that one with the world stopped does.
import java.lang.invoke.MethodHandles;
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;

public class ConcurrentCycle {
    static class Hidden {}

    static final CountDownLatch finalized = new CountDownLatch(1);
    static volatile Object revived;

    static class Finalizable {
        final int[] contents = {1, 2, 3};

        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            revived = contents;
            finalized.countDown();
        }
    }

    static Class<?> hiddenClass() throws Exception {
        try (var in = ConcurrentCycle.class.getResourceAsStream("ConcurrentCycle$Hidden.class")) {
            return MethodHandles.lookup().defineHiddenClass(in.readAllBytes(), true).lookupClass();
        }
    }

    public static void main(String[] args) throws Exception {
        Object[] held = {new Object(), new byte[5 << 20], hiddenClass(), ("unique " + args.length).intern(), new Finalizable()};
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        List<Reference<Object>> references = new ArrayList<>();
        for (Object object : held) references.add(new WeakReference<>(object, queue));
        references.add(new PhantomReference<>(held[0], queue));
        String[] kept = new String[4000];
        Arrays.setAll(kept, index -> ("kept " + index).repeat(100));
        int hash = System.identityHashCode(kept[0]);
        System.gc();
        System.out.println("cleared while held: " + references.stream().filter(it -> it.refersTo(null)).count());

        Arrays.fill(held, null);
        for (int index = 0; index < kept.length; index++) if (index % 10 != 0) kept[index] = null;
        for (int round = 0; round < 3; round++) System.gc();
        for (int count = 0; count < references.size(); count++) queue.remove();
        finalized.await();
        System.out.println("cleared: " + references.stream().filter(it -> it.refersTo(null)).count());
        System.out.println("revived: " + Arrays.toString((int[]) revived));
        System.out.println("same hash: " + (hash == System.identityHashCode(kept[0])) + ", contents: " + Arrays.hashCode(kept));
    }
}
// @flags -Xmx64m -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent -XX:MaxGCPauseMillis=2
// @stress 1000
