import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.List;

/** An array that the library keeps in a stable field of type Object is not stable itself. */
public class StableElements {
    static final List<int[]> ONE = List.of(new int[] {1});
    static final List<int[]> THREE = List.of(new int[] {1}, new int[] {1}, new int[] {1});
    static final int[] BOUND = {1};
    static final MethodHandle GETTER = MethodHandles.arrayElementGetter(int[].class).bindTo(BOUND);

    static int first() {
        return ONE.get(0)[0]++;
    }

    static int last() {
        return THREE.get(2)[0]++;
    }

    static int bound() throws Throwable {
        return BOUND[0] = (int) GETTER.invokeExact(0) + 1;
    }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 100_000; i++) {
            first();
            last();
            bound();
        }
        System.out.println(ONE.get(0)[0] + " " + THREE.get(2)[0] + " " + BOUND[0]);
    }
}
