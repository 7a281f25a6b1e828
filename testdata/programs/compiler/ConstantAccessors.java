import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.atomic.*;

/** Handles, updaters and reflective objects that are constants, mixed with plain accesses to the same fields. */
public class ConstantAccessors {
    static class Cell {
        int plain;
        byte small;
        volatile int counter;
        volatile String text;

        int plus(int x) { return plain + x; }
    }

    static class Derived extends Cell {}

    static final VarHandle PLAIN, SMALL, COUNTER;
    static final Field FIELD;
    static final Method PLUS;
    static final AtomicIntegerFieldUpdater<Cell> UPDATER = AtomicIntegerFieldUpdater.newUpdater(Cell.class, "counter");
    static final AtomicReferenceFieldUpdater<Cell, String> TEXT = AtomicReferenceFieldUpdater.newUpdater(Cell.class, String.class, "text");

    static {
        try {
            PLAIN = MethodHandles.lookup().findVarHandle(Cell.class, "plain", int.class);
            SMALL = MethodHandles.lookup().findVarHandle(Cell.class, "small", byte.class);
            COUNTER = MethodHandles.lookup().findVarHandle(Cell.class, "counter", int.class);
            FIELD = Cell.class.getDeclaredField("plain");
            PLUS = Cell.class.getDeclaredMethod("plus", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int handles(Cell a, Cell b, int x) {
        int sum = a.plain;
        PLAIN.set(b, x);
        sum = 31 * sum + a.plain;
        a.plain = sum;
        sum = 31 * sum + (int) PLAIN.get(b);
        PLAIN.getAndAdd(a, 5);
        SMALL.set(a, (byte) x);
        sum = 31 * sum + (int) PLAIN.get(b) + b.small + (int) COUNTER.get(a);
        b.counter = x;
        sum = 31 * sum + (int) COUNTER.get(a) + UPDATER.addAndGet(b, 3);
        return 31 * sum + (int) COUNTER.get(a);
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static int reflection(Object cell, Object text, Object array, int x) throws ReflectiveOperationException {
        FIELD.setInt(cell, x);
        ((AtomicReferenceFieldUpdater) TEXT).lazySet(cell, text);
        return (Integer) PLUS.invoke(cell, x) + ((Cell) cell).text.length() + Array.getLength(array) + Array.getLength(new long[x & 3]);
    }

    static String superclasses() {
        return Derived.class.getSuperclass() == Cell.class && int[].class.getSuperclass() == Object.class
            && List.class.getSuperclass() == null && int.class.getSuperclass() == null && Object.class.getSuperclass() == null ? "right" : "wrong";
    }

    public static void main(String[] args) {
        Random random = new Random(5);
        Cell[] cells = {new Cell(), new Derived(), null};
        Object[] arrays = {new int[3], new String[5], new byte[0], "no array", null};
        Map<String, Integer> outcomes = new TreeMap<>();
        int hash = 0;
        for (int i = 0; i < 40_000; i++) {
            int odd = i > 39_900 ? 1 : 0;
            try {
                hash = 31 * hash + handles(cells[random.nextInt(2)], cells[random.nextInt(2 + odd)], random.nextInt());
                Object cell = odd > 0 && i % 7 == 0 ? "no cell" : cells[i & 1];
                Object text = odd > 0 && i % 5 == 0 ? 1 : "text";
                hash = 31 * hash + reflection(cell, text, arrays[random.nextInt(3 + 2 * odd)], i);
                outcomes.merge(superclasses(), 1, Integer::sum);
            } catch (RuntimeException | ReflectiveOperationException e) {
                outcomes.merge(e.getClass().getSimpleName(), 1, Integer::sum);
            }
        }
        System.out.println(hash + " " + outcomes);
    }
}
// @flags -Xbatch
// @stress 5000
