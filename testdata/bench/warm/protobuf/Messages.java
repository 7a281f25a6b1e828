import com.google.protobuf.ListValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

public class Messages implements Callable<String> {
    final List<Inputs.Order> orders = new Inputs().orders(4000);

    public String call() throws Exception {
        int size = 0;
        int hash = 0;
        for (Inputs.Order order : orders) {
            ListValue.Builder lines = ListValue.newBuilder();
            for (Inputs.Line line : order.lines()) {
                lines.addValuesBuilder().getStructValueBuilder()
                    .putFields("product", text(line.product())).putFields("cents", number(line.cents()));
            }
            Struct message = Struct.newBuilder()
                .putFields("id", number(order.id()))
                .putFields("note", text(order.note()))
                .putFields("member", Value.newBuilder().setBoolValue(order.customer().member()).build())
                .putFields("lines", Value.newBuilder().setListValue(lines).build())
                .build();
            byte[] bytes = message.toByteArray();
            if (!Struct.parseFrom(bytes).equals(message)) {
                throw new AssertionError("order " + order.id() + " has changed");
            }
            size += bytes.length;
            hash = 31 * hash + Arrays.hashCode(bytes);
        }
        return size + " bytes, " + hash;
    }

    static Value text(String text) {
        return Value.newBuilder().setStringValue(text).build();
    }

    static Value number(double number) {
        return Value.newBuilder().setNumberValue(number).build();
    }
}
