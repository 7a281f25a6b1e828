import java.util.concurrent.Callable;
import org.eclipse.collections.api.factory.Lists;
import org.eclipse.collections.api.list.ImmutableList;
import org.eclipse.collections.impl.map.mutable.primitive.IntLongHashMap;

public class Analyze implements Callable<String> {
    final ImmutableList<Inputs.Order> orders = Lists.immutable.withAll(new Inputs().orders(60_000));

    public String call() {
        var members = orders.partition(order -> order.customer().member());
        var revenue = orders.sumByLong(order -> order.customer().city(), Inputs.Order::total);
        var sold = orders.asLazy().reject(order -> order.status() == Inputs.Status.RETURNED)
            .flatCollect(Inputs.Order::lines).countBy(Inputs.Line::product);
        var ranges = members.getSelected().groupBy(order -> order.customer().city()).toMap()
            .collectValues((city, own) -> own.flatCollect(Inputs.Order::lines).collect(Inputs.Line::product).toSet());
        var everywhere = ranges.valuesView().reduce((a, b) -> a.intersect(b)).orElseThrow();
        var heaviest = members.getRejected().toSortedListBy(Inputs.Order::weight).toReversed().take(100);

        IntLongHashMap spent = new IntLongHashMap();
        orders.each(order -> spent.addToValue(order.customer().id(), order.total()));
        return Lists.immutable.of(
            revenue.max(),
            sold.topOccurrences(5).collectInt(pair -> pair.getTwo()),
            everywhere.toSortedList().makeString().hashCode(),
            heaviest.sumOfLong(Inputs.Order::id),
            spent.values().select(cents -> cents > 100_000).median()).makeString();
    }
}
