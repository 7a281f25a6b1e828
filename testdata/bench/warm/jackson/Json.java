import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;
import java.util.concurrent.Callable;

public class Json implements Callable<String> {
    static final TypeReference<List<Inputs.Order>> ORDERS = new TypeReference<>() {};

    final ObjectMapper mapper = new ObjectMapper();
    final List<Inputs.Order> orders = new Inputs().orders(5000);

    public String call() throws Exception {
        long cents = 0;
        int hash = 0;
        for (int i = 0; i < orders.size(); i += 20) {
            List<Inputs.Order> page = orders.subList(i, i + 20);
            byte[] json = mapper.writeValueAsBytes(page);
            if (!mapper.readValue(json, ORDERS).equals(page)) {
                throw new AssertionError("the orders from " + i + " have changed");
            }
            JsonNode tree = mapper.readTree(json);
            cents += tree.findValues("cents").stream().mapToLong(JsonNode::asLong).sum();
            hash = 31 * hash + tree.get(0).toPrettyString().hashCode();
        }
        return cents + " cents, " + hash;
    }
}
