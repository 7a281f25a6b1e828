/** A division must not move above the test of its divisor. */
public class HoistedMaskedDivision {
    static int sum(int n, int x, int a, int b) {
        int s = 0;
        for (int i = 0; i < n; i++) {
            if ((a & b) != 0) s += x / (a & b); else s++;
        }
        return s;
    }
    public static void main(String[] args) {
        long total = 0;
        for (int i = 0; i < 20000; i++) total += sum(20, 1000, i, 3);
        System.out.println(total);
    }
}
// @flags -Xbatch
