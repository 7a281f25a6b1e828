/** A recursion that enters compiled code only at a loop must end in an error too. */
public class LoopRecursion {
    static int sum;

    static void descend(int rounds, int from, boolean isEndless) {
        for (int i = 0; i < rounds; i++) {
            sum += i;
            if (i == from) {
                descend(isEndless ? 3 : 0, 2, isEndless);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        descend(1_000_000, 0, false);
        Thread thread = new Thread(null, () -> {
            try {
                descend(3, 2, true);
            } catch (StackOverflowError e) {
                System.out.println("overflow");
            }
        }, "deep", 1 << 20);
        thread.start();
        thread.join();
    }
}
// @flags -XX:+IgnoreUnrecognizedVMOptions -Xbatch -XX:JitThreshold=500000
