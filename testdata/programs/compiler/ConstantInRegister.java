/** An instruction that was chosen for an immediate operand meets a constant that an earlier one has left in a register. */
public class ConstantInRegister {
    static class Flags {
        boolean first, second = true;
        byte third = 5, fourth = 9;
    }

    static int test(Flags flags, int[] numbers, int x) {
        // A selection needs its constant in a register.
        int sum = Math.max(x - 3, 0);
        if (flags.first) sum += numbers[0]++;
        sum += Math.min(x, 5);
        if (flags.third == 5) sum += numbers[1]++;
        return sum + Math.min(x, 3) + Integer.rotateRight(x, 3) + (x << 3);
    }

    public static void main(String[] args) {
        Flags flags = new Flags();
        long total = 0;
        for (int i = 0; i < 30_000; i++) {
            flags.first = i % 3 == 0;
            flags.third = (byte) (i % 2 == 0 ? 5 : 6);
            total += test(flags, new int[] {100, 1000}, i % 7 + 1);
        }
        System.out.println(total);
    }
}
// @flags -Xbatch
