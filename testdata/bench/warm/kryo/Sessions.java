import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.time.Instant;
import java.util.*;
import java.util.concurrent.Callable;

public class Sessions implements Callable<String> {
    public static class Session {
        long id;
        Instant created;
        Inputs.Status status;
        Map<String, Object> attributes = new HashMap<>();
        List<Item> cart = new ArrayList<>();
    }

    public static class Item {
        Session owner;
        String product;
        long cents;
    }

    final Kryo kryo = new Kryo();
    final List<Session> sessions = new ArrayList<>();

    Sessions() {
        kryo.setReferences(true);
        List.of(Session.class, Item.class, Instant.class, Inputs.Status.class, HashMap.class, ArrayList.class)
            .forEach(kryo::register);
        for (Inputs.Order order : new Inputs().orders(10_000)) {
            Session session = new Session();
            session.id = order.id();
            session.created = Instant.ofEpochSecond(1_700_000_000 + order.id());
            session.status = order.status();
            session.attributes.put("note", order.note());
            session.attributes.put("weight", order.weight());
            session.attributes.put("member", order.customer().member());
            for (Inputs.Line line : order.lines()) {
                Item item = new Item();
                item.owner = session;
                item.product = line.product();
                item.cents = line.cents();
                session.cart.add(item);
            }
            sessions.add(session);
        }
    }

    public String call() {
        Output output = new Output(1024, -1);
        long sum = 0;
        int hash = 0;
        for (Session session : sessions) {
            output.reset();
            kryo.writeObject(output, session);
            byte[] bytes = output.toBytes();
            Session copy = kryo.copy(kryo.readObject(new Input(bytes), Session.class));
            sum += copy.cart.stream().mapToLong(item -> item.cents + item.owner.id).sum();
            hash = 31 * hash + Arrays.hashCode(bytes) + copy.attributes.hashCode();
        }
        return "sum " + sum + ", " + hash;
    }
}
