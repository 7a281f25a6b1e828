// Outcomes that the memory model forbids (JLS 17.4, 17.5, 17.7), sought by pairs of threads that race over arrays of cells.
import java.lang.invoke.*;
import java.util.function.*;

public class Litmus {
    static final class Frozen { final int value; Frozen() { value = 1; } }
    static final class Cell { volatile int x, y; volatile long wide; int data, first, second; Frozen frozen; int counter; }
    static final VarHandle COUNTER;
    static {
        try { COUNTER = MethodHandles.lookup().findVarHandle(Cell.class, "counter", int.class); } catch (Exception e) { throw new Error(e); }
    }

    static void race(String name, Consumer<Cell> one, Consumer<Cell> other, Predicate<Cell> forbidden) throws Exception {
        int seen = 0;
        for (int round = 0; round < 4; round++) {
            Cell[] cells = new Cell[20_000];
            java.util.Arrays.setAll(cells, i -> new Cell());
            Thread rival = new Thread(() -> { for (Cell cell : cells) other.accept(cell); });
            rival.start();
            for (Cell cell : cells) one.accept(cell);
            rival.join();
            for (Cell cell : cells) if (forbidden.test(cell)) seen++;
        }
        System.out.println(name + ": " + seen);
    }

    public static void main(String[] args) throws Exception {
        race("store buffering", c -> { c.x = 1; c.first = c.y; }, c -> { c.y = 1; c.second = c.x; }, c -> c.first + c.second == 0);
        race("message passing", c -> { c.data = 1; c.x = 1; }, c -> { c.first = c.x; c.second = c.data; }, c -> c.first > c.second);
        race("final fields", c -> c.frozen = new Frozen(), c -> { Frozen f = c.frozen; c.first = f == null ? 1 : f.value; }, c -> c.first == 0);
        race("tearing", c -> c.wide = -1, c -> { long w = c.wide; c.first = w == 0 || w == -1 ? 0 : 1; }, c -> c.first == 1);
        race("monitors", c -> { synchronized (c) { c.data++; } }, c -> { synchronized (c) { c.data++; } }, c -> c.data != 2);
        race("atomics", c -> COUNTER.getAndAdd(c, 1), c -> COUNTER.getAndAdd(c, 1), c -> c.counter != 2);
    }
}
