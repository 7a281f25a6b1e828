/** Multiplying by a small constant has shorter instructions, which do not show an overflow. */
public class ExactProducts {
    static long products(int x) {
        long sum = 0;
        try { sum += Math.multiplyExact(x, 3); } catch (ArithmeticException e) { sum += 1; }
        try { sum += Math.multiplyExact(5, x); } catch (ArithmeticException e) { sum += 2; }
        try { sum += Math.multiplyExact((long) x << 32, 9L); } catch (ArithmeticException e) { sum += 4; }
        return sum;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) products(i);
        System.out.println(products(Integer.MAX_VALUE) + " " + products(Integer.MIN_VALUE));
    }
}
// @flags -Xbatch
