/** Long and bit arithmetic: a shift generator, a CRC, modular powers and walks over set bits. */
public class Bits {
    static final int ROUNDS = 145 * Integer.getInteger("scale", 1);
    static final long MODULUS = 1_000_000_007L;
    static final int[] CRC_TABLE = new int[256];

    static {
        for (int i = 0; i < CRC_TABLE.length; i++) {
            int value = i;
            for (int bit = 0; bit < 8; bit++) {
                value = (value & 1) != 0 ? (value >>> 1) ^ 0xEDB88320 : value >>> 1;
            }
            CRC_TABLE[i] = value;
        }
    }

    static int crc(int crc, long word) {
        for (int shift = 0; shift < 64; shift += 8) {
            crc = CRC_TABLE[(crc ^ (int) (word >>> shift)) & 0xFF] ^ (crc >>> 8);
        }
        return crc;
    }

    static long power(long base, long exponent) {
        long result = 1;
        for (; exponent > 0; exponent >>= 1) {
            if ((exponent & 1) == 1) {
                result = result * base % MODULUS;
            }
            base = base * base % MODULUS;
        }
        return result;
    }

    static int sumOfBitPositions(long bits) {
        int sum = 0;
        for (; bits != 0; bits &= bits - 1) {
            sum += Long.numberOfTrailingZeros(bits);
        }
        return sum;
    }

    public static void main(String[] args) {
        long state = 0x9E3779B97F4A7C15L;
        long checksum = 0;
        int crc = -1;
        for (int i = 0; i < ROUNDS * 10_000; i++) {
            state ^= state << 13;
            state ^= state >>> 7;
            state ^= state << 17;
            crc = crc(crc, state);
            checksum = Long.rotateLeft(checksum, 5) ^ power(state >>> 40, state & 0xFFFF);
            checksum += sumOfBitPositions(state & 0x0101010101010101L) + Long.bitCount(state);
        }
        System.out.println(checksum ^ crc);
    }
}
