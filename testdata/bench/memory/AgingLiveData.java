/** Allocates 10 GB with 20 MB live, where the live data keeps growing old and dying. */
public class AgingLiveData {
    static final long TOTAL_BYTES = 10_000_000_000L;
    static final int LIVE_BYTES = 20_000_000;
    /** With headers, a chunk and its array take about this much. */
    static final int CHUNK_BYTES = 500;
    /** One chunk in this many is kept, and so lives through 160 MB of allocation. */
    static final int KEEP_EVERY = 8;

    static final class Chunk {
        final long[] data = new long[58];

        Chunk(long value) {
            data[(int) (value % data.length)] = value;
        }
    }

    public static void main(String[] args) {
        Chunk[] live = new Chunk[LIVE_BYTES / CHUNK_BYTES];
        Chunk[] recent = new Chunk[16];
        long checksum = 0;
        for (int i = 0; i < TOTAL_BYTES / CHUNK_BYTES; i++) {
            Chunk chunk = new Chunk(i);
            recent[i % recent.length] = chunk;
            if (i % KEEP_EVERY == 0) {
                int slot = i / KEEP_EVERY % live.length;
                if (live[slot] != null) {
                    checksum = checksum * 31 + live[slot].data[0];
                }
                live[slot] = chunk;
            }
        }
        System.out.println(checksum);
    }
}
