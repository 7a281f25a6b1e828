import java.lang.ref.WeakReference;

/** A frame that deoptimizes under a compiled caller must not keep what its variables have since dropped. */
public class DeoptimizedFrameKeepsDeadObject {
    static Object source; static int sink; static WeakReference<Object> weak;
    static boolean inner(boolean rare, int depth) {
        if (depth > 0) return inner(rare, depth - 1);
        Object held = source;
        source = null;
        if (rare) {
            sink += held.hashCode() & 0;
            held = null;
            System.gc();
            return weak.get() == null;
        }
        return true;
    }
    public static void main(String[] args) {
        for (int i = 0; i < 20000; i++) { source = new Object(); inner(false, 20); }
        source = new Object();
        weak = new WeakReference<>(source);
        System.out.println("cleared: " + inner(true, 20));
    }
}
// @flags -Xbatch
