import java.util.*;

/** A simulation by events: customers queue for tellers, through a priority queue and small objects. */
public class Bank {
    static final int ROUNDS = 15 * Integer.getInteger("scale", 1);

    record Customer(double arrival, double work) { }
    record Event(double time, Runnable action) implements Comparable<Event> {
        public int compareTo(Event other) { return Double.compare(time, other.time); }
    }

    final PriorityQueue<Event> events = new PriorityQueue<>();
    final Deque<Customer> waiting = new ArrayDeque<>();
    final DoubleSummaryStatistics waits = new DoubleSummaryStatistics();
    final Random random;
    int freeTellers = 40, expected = 50_000;
    double now;

    Bank(long seed) { random = new Random(seed); }

    void after(double delay, Runnable action) { events.add(new Event(now + delay, action)); }

    void arrive() {
        waiting.add(new Customer(now, random.nextDouble() * 76));
        if (--expected > 0) after(random.nextDouble() * 2, this::arrive);
        serve();
    }

    void serve() {
        while (freeTellers > 0 && !waiting.isEmpty()) {
            Customer customer = waiting.poll();
            freeTellers--;
            waits.accept(now - customer.arrival());
            after(customer.work(), () -> { freeTellers++; serve(); });
        }
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Bank bank = new Bank(round);
            bank.arrive();
            for (Event event; (event = bank.events.poll()) != null; ) {
                bank.now = event.time();
                event.action().run();
            }
            checksum = checksum * 31 + (long) (bank.waits.getAverage() * 1000);
        }
        System.out.println(checksum);
    }
}
