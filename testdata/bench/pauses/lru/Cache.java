import java.util.*;

public class Cache implements Load.Service {
    record Page(String title, String[] paragraphs) {}

    static final int PAGE_BYTES = 3200;

    int capacity;
    final Map<Long, Page> pages = new LinkedHashMap<>(16, 0.75f, true) {
        protected boolean removeEldestEntry(Map.Entry<Long, Page> eldest) {
            return size() > capacity;
        }
    };

    static Page render(SplittableRandom random) {
        String[] paragraphs = new String[random.nextInt(4, 13)];
        Arrays.setAll(paragraphs, index -> Load.text(random, 40, 600));
        return new Page(Load.text(random, 10, 60), paragraphs);
    }

    public void fill(long bytes, SplittableRandom random) {
        capacity = (int) (bytes / PAGE_BYTES);
        for (long key = capacity; key > 0; key--) pages.put(key, render(random));
    }

    public long serve(SplittableRandom random) {
        long key = (long) (Math.pow(random.nextDouble(), 3) * 20 * capacity);
        Page page = pages.get(key);
        if (page == null) pages.put(key, page = render(random));
        return String.join("\n", page.paragraphs()).length();
    }
}
