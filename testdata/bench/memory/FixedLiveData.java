/** Allocates 10 GB that dies young, while the same 20 MB stays live throughout. */
public class FixedLiveData {
    static final long TOTAL_BYTES = 10_000_000_000L;
    static final int LIVE_BYTES = 20_000_000;
    /** With headers, a chunk and its array take about this much. */
    static final int CHUNK_BYTES = 500;

    static final class Chunk {
        final long[] data = new long[58];
        final Chunk next;

        Chunk(long value, Chunk next) {
            data[(int) (value % data.length)] = value;
            this.next = next;
        }
    }

    public static void main(String[] args) {
        Chunk live = null;
        for (int i = 0; i < LIVE_BYTES / CHUNK_BYTES; i++) {
            live = new Chunk(i, live);
        }
        Chunk[] recent = new Chunk[16];
        long checksum = 0;
        for (int i = 0; i < TOTAL_BYTES / CHUNK_BYTES; i++) {
            Chunk chunk = new Chunk(i, null);
            recent[i % recent.length] = chunk;
            checksum += chunk.data[0];
        }
        for (Chunk chunk = live; chunk != null; chunk = chunk.next) {
            checksum = checksum * 31 + chunk.data[7];
        }
        System.out.println(checksum);
    }
}
