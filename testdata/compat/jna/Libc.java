import com.sun.jna.*;
import com.sun.jna.ptr.LongByReference;
import java.util.Arrays;
import java.util.Random;

public class Libc {
    @Structure.FieldOrder({"quotient", "remainder"})
    public static class Division extends Structure implements Structure.ByValue {
        public int quotient, remainder;
    }

    public interface Order extends Callback {
        int compare(Pointer left, Pointer right);
    }

    public interface Task extends Callback {
        Pointer run(Pointer argument);
    }

    public interface C extends Library {
        Division div(int dividend, int divisor);
        int snprintf(byte[] buffer, long size, String format, Object... arguments);
        void qsort(int[] elements, long count, long size, Order order);
        int chdir(String path) throws LastErrorException;
        int pthread_create(LongByReference thread, Pointer attributes, Task task, Pointer argument);
        int pthread_join(long thread, Pointer result);
    }

    static native long strlen(String text);

    public static void main(String[] args) {
        C c = Native.load("c", C.class);
        Division division = c.div(47, 5);
        byte[] buffer = new byte[64];
        c.snprintf(buffer, buffer.length, "%s %d %d %.2f", "div", division.quotient, division.remainder, 9.4);
        System.out.println(Native.toString(buffer));

        int[] numbers = new Random(5).ints(3000, 0, 100_000).toArray();
        c.qsort(numbers, numbers.length, 4, (left, right) -> Integer.compare(left.getInt(0), right.getInt(0)));
        System.out.println(Arrays.toString(Arrays.copyOf(numbers, 8)));
        try {
            c.chdir("missing");
        } catch (LastErrorException failure) {
            System.out.println(failure.getMessage());
        }

        Thread main = Thread.currentThread();
        Task task = argument -> {
            System.out.println("on another thread: " + (Thread.currentThread() != main));
            return null;
        };
        LongByReference thread = new LongByReference();
        c.pthread_create(thread, null, task, null);
        c.pthread_join(thread.getValue(), null);
        java.lang.ref.Reference.reachabilityFence(task);

        Native.register("c");
        System.out.println(strlen("direct mapping"));
    }
}
