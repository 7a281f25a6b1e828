import java.lang.reflect.Field;
import java.util.Arrays;
import sun.misc.Unsafe;

/**
 * Test helpers replace a static final field (a logger, a clock) with a stub. HotSpot's compiled code may go on with the
 * old object or see the new one; either is harmless. It must not treat the new object as if it had the old one's class.
 */
public class ReplacedStaticFinal {
    interface Log { void add(int n); }

    static final class Real implements Log {
        long a, b, c, d, e, f, g, h;
        public void add(int n) { a = b = c = d = e = f = g = h = -1L - n; }
    }

    static final class Stub implements Log {
        public void add(int n) { }
    }

    static final Log LOG = new Real();

    static final int[] TABLE = new int[64];

    static void fill(int n) {
        try {
            for (int i = 0; i < TABLE.length; i++) TABLE[i] = -1 - n;
        } catch (ArrayIndexOutOfBoundsException e) {
            // Deoptimization came between the old array's length and the new array's element.
        }
    }

    static int work(int n) {
        int sum = 0;
        for (int i = 0; i < 3; i++) { LOG.add(i); sum += n * i; }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Field theUnsafe = Unsafe.class.getDeclaredField("theUnsafe");
        theUnsafe.setAccessible(true);
        Unsafe unsafe = (Unsafe) theUnsafe.get(null);
        Field log = ReplacedStaticFinal.class.getDeclaredField("LOG");
        Object base = unsafe.staticFieldBase(log);
        long offset = unsafe.staticFieldOffset(log);
        for (int i = 0; i < 100_000; i++) fill(work(i));

        Log stub = new Stub();
        int[] neighbour = new int[8];
        int[] shorter = new int[1], behind = new int[8];
        unsafe.putObject(base, offset, stub);
        unsafe.putObject(base, unsafe.staticFieldOffset(ReplacedStaticFinal.class.getDeclaredField("TABLE")), shorter);
        fill(work(1));
        System.out.println(Arrays.toString(behind));
        System.out.println(neighbour.length);
        System.out.println(Arrays.toString(neighbour));
        System.gc();
        fill(work(2));
        System.out.println("done");
    }
}
// @flags -Xbatch
