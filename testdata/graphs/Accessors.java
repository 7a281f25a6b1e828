import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/** The library's ways to a field or to memory, of which only the access is left. */
public class Accessors {
    static final class Cell {
        volatile int count;
    }

    static final AtomicIntegerFieldUpdater<Cell> COUNT = AtomicIntegerFieldUpdater.newUpdater(Cell.class, "count");

    /** Loads nothing of the updater. */
    static int updater(Cell cell) {
        Tiers.optimize();
        return COUNT.incrementAndGet(java.util.Objects.requireNonNull(cell));
    }

    /** Walks no stack to find the caller. */
    static Object caller() {
        Tiers.optimize();
        return java.lang.invoke.MethodHandles.lookup().lookupClass();
    }

    /** Has a vector loop, and no guard or selection in a loop over the buffer. */
    static int sum(ByteBuffer buffer, int end) {
        int sum = 0;
        for (int i = 0; i < end; i += 4) sum += buffer.getInt(i);
        return sum;
    }

    public static void main(String[] args) {
        Cell cell = new Cell();
        ByteBuffer buffer = ByteBuffer.allocateDirect(256).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < 20_000; i++) {
            updater(cell);
            caller();
            sum(buffer, 256);
        }
    }
}
// @min-jdk 25
