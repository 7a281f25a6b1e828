import java.util.Arrays;

/** Each binary16 number to `float`, and back from it and from the ties around it, singly and in vector loops. */
public class HalfFloats {
    static void widen(short[] halves, float[] floats) {
        for (int i = 0; i < halves.length; i++) floats[i] = Float.float16ToFloat(halves[i]);
    }

    static void narrow(float[] floats, int[] halves) {
        for (int i = 0; i < halves.length; i++) halves[i] = Float.floatToFloat16(floats[i]);
    }

    static int nudged(short half, int nudge) {
        float number = Float.float16ToFloat(half);
        return Float.isFinite(number) ? Float.floatToFloat16(Float.intBitsToFloat(Float.floatToIntBits(number) + nudge)) : 0;
    }

    public static void main(String[] args) {
        short[] halves = new short[67];
        float[] floats = new float[67];
        int[] narrowed = new int[67];
        int hash = 0;
        for (int first = 0; first < 3 << 16; first += 64) {
            for (int i = 0; i < 67; i++) halves[i] = (short) (first + i);
            widen(halves, floats);
            hash = 31 * hash + Arrays.hashCode(floats);
            for (int i = 0; i < 67; i++) floats[i] = Float.isNaN(floats[i]) ? 1e-9f : floats[i] * 1.00049f;
            narrow(floats, narrowed);
            hash = 31 * hash + Arrays.hashCode(narrowed);
            for (short half : halves) hash = 31 * hash + nudged(half, 0xfff + (first >> 16));
        }
        System.out.println(hash);
    }
}
// @min-jdk 21
// @flags -Xbatch
// @stress 3000
