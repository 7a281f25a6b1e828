import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

public class Sessions implements Load.Service {
    record Session(String user, Map<String, String> attributes, List<Long> cart, byte[] state) {}

    static final String[] NAMES = {"locale", "theme", "referrer", "agent", "token", "page"};
    static final int SESSION_BYTES = 3300;

    final Map<String, Session> store = new ConcurrentHashMap<>();
    int count;

    static Session create(SplittableRandom random) {
        Map<String, String> attributes = new HashMap<>();
        for (String name : NAMES) attributes.put(name, Load.text(random, 8, 200));
        List<Long> cart = new ArrayList<>();
        for (int items = random.nextInt(8); items > 0; items--) cart.add(random.nextLong());
        return new Session(Load.text(random, 8, 24), attributes, cart, new byte[random.nextInt(200, 3600)]);
    }

    public void fill(long bytes, SplittableRandom random) {
        for (count = 0; count < bytes / SESSION_BYTES; count++) store.put("session-" + count, create(random));
    }

    public long serve(SplittableRandom random) {
        Session session = store.get("session-" + random.nextInt(count));
        StringBuilder page = new StringBuilder(session.user());
        session.attributes().forEach((name, value) -> page.append(name).append('=').append(value));
        store.put("session-" + random.nextInt(count), create(random));
        return page.toString().length() + session.cart().size();
    }
}
