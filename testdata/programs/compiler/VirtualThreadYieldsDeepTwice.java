/** A virtual thread has two runs of compiled frames that between them are larger than one native stack may hold. */
public class VirtualThreadYieldsDeepTwice {
    static int stage;
    static int down(int n, Runnable bottom) {
        if (n == 0) { bottom.run(); return 0; }
        return down(n - 1, bottom) + 1;
    }
    static void level(int left, int depth) {
        Thread.yield();
        stage++;
        if (left > 0) down(depth, () -> level(left - 1, depth));
    }
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3000; i++) down(20, () -> {});
        Thread thread = Thread.ofVirtual().start(() -> {
            try { level(90, 5000); } catch (StackOverflowError e) { }
            System.out.println("finished");
        });
        thread.join();
    }
}
// @flags -Xbatch
// @min-jdk 21
