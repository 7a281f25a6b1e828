/** A length must not be read before the test that shows an array. */
public class HoistedLengthOfNonArray {
    static class Plain { int a = -1, b = -1, c = -1; }
    static int run(Object o, int index, int n) {
        int s = 0;
        for (int i = 0; i < n; i++) {
            if (o instanceof int[]) s += ((int[]) o)[index];
            else if (index < 0) s += 1000;
            else s += 1;
        }
        return s;
    }
    public static void main(String[] args) {
        Object array = new int[4], plain = new Plain();
        long total = 0;
        for (int i = 0; i < 20000; i++) total += (i & 3) < 2 ? run(array, 1, 20) : run(plain, (i & 1) == 0 ? -5 : 2, 20);
        System.out.println(total);
    }
}
// @flags -Xbatch
