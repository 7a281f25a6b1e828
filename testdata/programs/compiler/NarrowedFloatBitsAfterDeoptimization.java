/** A float that was narrowed in compiled code passes through the interpreter into other compiled code. */
public class NarrowedFloatBitsAfterDeoptimization {
    static float sink;
    static int a, b, c;
    static long unsigned(float x) { a++; b++; c++; return Float.floatToRawIntBits(x) & 0xffffffffL; }
    static int lookup(float x, int[] table) { a++; b++; c++; return table[Float.floatToRawIntBits(x)]; }
    static long narrow(double d, boolean rare) {
        a++; b++; c++;
        float x = (float) d;
        sink = x;
        return rare ? unsigned(x) : 0;
    }
    static int index(double d, boolean rare, int[] table) {
        a++; b++; c++;
        float x = (float) d;
        sink = x;
        return rare ? lookup(x, table) : 0;
    }
    public static void main(String[] args) {
        int[] table = {7, 8};
        for (int i = 0; i < 20000; i++) unsigned(i);
        for (int i = 0; i < 20000; i++) lookup(0, table);
        for (int i = 0; i < 20000; i++) narrow(i, false);
        for (int i = 0; i < 20000; i++) index(i, false, table);
        System.out.println(Long.toHexString(narrow(1.5, true)));
        System.out.println(index(1e-300, true, table));
    }
}
// @flags -Xbatch
