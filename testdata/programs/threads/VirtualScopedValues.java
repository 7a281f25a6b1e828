// Each virtual thread keeps its own scoped values, and their cache, as it leaves and changes carriers.
import java.util.*;
import java.util.concurrent.*;

public class VirtualScopedValues {
    static final ScopedValue<Integer> ID = ScopedValue.newInstance();

    static boolean staysBound(int id, int depth) {
        boolean before = ID.get() == id;
        Thread.yield();
        boolean below = depth == 0 || ScopedValue.where(ID, -id).call(() -> staysBound(-id, depth - 1));
        return before && below && ID.get() == id;
    }

    static void rebind(int depth) { ScopedValue.where(ID, depth).run(() -> rebind(depth + 1)); }

    public static void main(String[] args) throws Exception {
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Callable<Boolean>> tasks = new ArrayList<>();
            for (int i = 1; i <= 200; i++) {
                int id = i;
                tasks.add(() -> !ID.isBound() && ScopedValue.where(ID, id).call(() -> staysBound(id, 3)) && !ID.isBound());
            }
            System.out.println(executor.invokeAll(tasks).stream().filter(Future::resultNow).count());
            System.out.println(executor.submit(() -> ScopedValue.where(ID, -7).call(() -> {
                Thread.yield();
                try { rebind(0); } catch (StackOverflowError e) { Thread.yield(); }
                return ID.get();
            })).get());
        }
    }
}
// @min-jdk 25
// @stress 1000
