import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Single;
import java.util.List;
import java.util.concurrent.Callable;

public class Events implements Callable<String> {
    record Request(String user, String path, int status, long bytes) {}

    final List<String> log = new Inputs().log(40_000).lines().toList();
    final List<Inputs.Order> orders = new Inputs().orders(20_000);

    public String call() {
        Flowable<Request> requests = Flowable.fromIterable(log)
            .map(line -> line.split(" "))
            .map(words -> new Request(words[0], words[2], Integer.parseInt(words[3]), Long.parseLong(words[4])));
        Single<List<String>> heavyUsers = requests.filter(request -> request.status() == 200)
            .groupBy(Request::user)
            .flatMapSingle(group -> group.map(Request::bytes).reduce(0L, Long::sum)
                .map(bytes -> group.getKey() + "=" + bytes))
            .toSortedList();
        Single<Long> alarms = requests.window(50)
            .concatMapSingle(window -> window.filter(request -> request.status() == 404).count())
            .map(misses -> misses > 6)
            .distinctUntilChanged()
            .count();
        Single<Long> revenue = Flowable.fromIterable(orders)
            .flatMapMaybe(order -> order.status() == Inputs.Status.RETURNED ? Maybe.empty() : Maybe.just(order))
            .concatMapIterable(Inputs.Order::lines)
            .zipWith(Flowable.range(0, Integer.MAX_VALUE), (line, index) -> line.count() * line.cents() - index % 7)
            .scan(Long::sum)
            .buffer(16)
            .map(totals -> totals.get(totals.size() - 1))
            .last(0L);
        return Single.zip(heavyUsers, alarms, revenue,
            (users, count, cents) -> users.hashCode() + ", " + count + " alarms, " + cents + " cents").blockingGet();
    }
}
