/** Bytes and a hash table in arrays: dictionary compression, and a bitwise checksum of the codes. */
public class Compression {
    static final int ROUNDS = 240 * Integer.getInteger("scale", 1);

    private final int[] keys = new int[1 << 14];
    private final short[] codes = new short[1 << 14];
    private int count = 256, checksum = -1;

    private int find(int key) {
        int slot = key * 0x9E3779B1 >>> 18;
        while (keys[slot] != 0 && keys[slot] != key) slot = slot + 1 & keys.length - 1;
        return slot;
    }

    private void emit(int code) {
        checksum ^= code;
        for (int bit = 0; bit < 12; bit++) checksum = checksum >>> 1 ^ -(checksum & 1) & 0xEDB88320;
    }

    int compress(byte[] data) {
        int prefix = data[0] & 0xff;
        for (int i = 1; i < data.length; i++) {
            int key = prefix + 1 << 8 | data[i] & 0xff, slot = find(key);
            if (keys[slot] == key) {
                prefix = codes[slot];
                continue;
            }
            emit(prefix);
            if (count < 4096) {
                keys[slot] = key;
                codes[slot] = (short) count++;
            }
            prefix = data[i] & 0xff;
        }
        return checksum;
    }

    public static void main(String[] args) {
        byte[] data = new byte[100_000];
        java.util.Random random = new java.util.Random(7);
        for (int i = 0; i < data.length; i++) data[i] = (byte) (i > 9 && random.nextInt(4) > 0 ? data[i - 9] : 'a' + random.nextInt(6));
        long total = 0;
        for (int round = 0; round < ROUNDS; round++) {
            data[round % 100]++;
            total += new Compression().compress(data);
        }
        System.out.println(total);
    }
}
