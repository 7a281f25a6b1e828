import java.util.*;
import java.util.concurrent.LinkedBlockingQueue;

public class Backlog implements Load.Service {
    record Message(long id, Map<String, String> headers, byte[] body) {}

    static final int MESSAGE_BYTES = 3200;

    final Queue<Message> messages = new LinkedBlockingQueue<>();
    long next;

    Message receive(SplittableRandom random) {
        Map<String, String> headers = Map.of("topic", Load.text(random, 8, 40), "trace", Load.text(random, 32, 33));
        return new Message(next++, headers, Load.text(random, 100, 5700).getBytes());
    }

    public void fill(long bytes, SplittableRandom random) {
        while (next < bytes / MESSAGE_BYTES) messages.add(receive(random));
    }

    public long serve(SplittableRandom random) {
        messages.add(receive(random));
        Message oldest = messages.remove();
        return oldest.id() + new String(oldest.body()).length() + oldest.headers().get("topic").length();
    }
}
