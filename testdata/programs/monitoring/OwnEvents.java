import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/** A program's own events: their values, across chunks and threads, in memory and in a stream. */
public class OwnEvents {
    @Name("shop.Order")
    static class Order extends Event {
        int number;
        String text;
        Class<?> type;
        double price;
    }

    static final int THREADS = 3;
    static final int EACH = 2000;
    /** Each recording has its own strings, since HotSpot 17 loses those that an earlier one has pooled. */
    static int round;

    static String textOf(int number) {
        // The library pools strings of middling length, and the longest here outgrows a thread's buffer.
        return number == 7 ? "\u00e9".repeat(20_000) + round : "a string that is long enough for the pool " + round + number % 10;
    }

    static void order(int number) {
        Order order = new Order();
        order.number = number;
        order.text = textOf(number);
        order.type = Order.class;
        order.price = number / 2.0;
        order.commit();
    }

    static boolean isRight(RecordedEvent event) {
        int number = event.getInt("number");
        return textOf(number).equals(event.getString("text")) && event.getDouble("price") == number / 2.0
                && event.getClass("type").getName().equals("OwnEvents$Order")
                && event.getStackTrace().getFrames().get(0).getMethod().getName().equals("order")
                && event.getThread().getJavaName().startsWith("buyer");
    }

    static void record(boolean toDisk) throws Exception {
        try (Recording recording = new Recording()) {
            recording.setToDisk(toDisk);
            recording.start();
            System.out.println("enabled " + new Order().isEnabled());
            List<Thread> buyers = new ArrayList<>();
            for (int i = 0; i < THREADS; i++) {
                buyers.add(new Thread(() -> { for (int n = 0; n < EACH; n++) order(n); }, "buyer " + i));
                buyers.get(i).start();
            }
            for (Thread buyer : buyers) {
                // Each dump starts a new chunk.
                if (toDisk) recording.dump(Path.of("so-far.jfr"));
                buyer.join();
            }
            recording.dump(Path.of("all.jfr"));
        }
        var orders = RecordingFile.readAllEvents(Path.of("all.jfr"));
        orders.removeIf(it -> !it.getEventType().getName().equals("shop.Order"));
        System.out.println(orders.size() + " orders, " + orders.stream().filter(OwnEvents::isRight).count() + " right");
        round++;
    }

    public static void main(String[] args) throws Exception {
        order(0);
        System.out.println("enabled " + new Order().isEnabled());
        record(true);
        record(false);
        System.out.println("enabled " + new Order().isEnabled());
        try (RecordingStream stream = new RecordingStream()) {
            BlockingQueue<Boolean> seen = new LinkedBlockingQueue<>();
            stream.onEvent("shop.Order", event -> seen.add(isRight(event)));
            stream.startAsync();
            new Thread(() -> order(3), "buyer").start();
            System.out.println("streamed " + seen.take());
        }
    }
}
// @stress 200000
