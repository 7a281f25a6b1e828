import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

public class Lookups implements Callable<String> {
    record Key(String tenant, int id) {}

    final LoadingCache<Key, String> cache = Caffeine.newBuilder()
        .maximumSize(10_000).expireAfterAccess(Duration.ofMinutes(10)).recordStats()
        .build(key -> key.tenant + "/" + Integer.toHexString(key.id));
    final ExecutorService threads = Executors.newFixedThreadPool(4);
    final List<Callable<Long>> tasks = new ArrayList<>();

    Lookups() {
        Inputs inputs = new Inputs();
        for (int i = 0; i < 4; i++) {
            List<Key> keys =
                Stream.generate(() -> new Key("t" + inputs.skewed(3), inputs.skewed(30_000))).limit(50_000).toList();
            tasks.add(() -> lookUp(keys));
        }
    }

    long lookUp(List<Key> keys) {
        long sum = 0;
        for (Key key : keys) {
            sum += cache.get(key).hashCode();
            if (sum % 100 == 0) {
                cache.invalidate(key);
            }
        }
        return sum;
    }

    public String call() throws Exception {
        long before = cache.stats().requestCount();
        long sum = 0;
        for (Future<Long> result : threads.invokeAll(tasks)) {
            sum += result.get();
        }
        return cache.stats().requestCount() - before + " requests, " + sum;
    }
}
