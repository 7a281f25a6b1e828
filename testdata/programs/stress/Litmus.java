// Outcomes that the memory model forbids (JLS 17.4, 17.5, 17.7), sought by pairs of threads that race over arrays of cells.
// An argument gives the seconds to run for.
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.*;

public class Litmus {
    static final class Frozen { final int value; final int[] values; Frozen() { value = 1; values = new int[] { 1 }; } }
    static final class Cell { volatile int x, y; volatile long wide; int a, b, first, second; Frozen frozen; byte[] bytes = new byte[2]; }
    static final VarHandle A = handle("a"), B = handle("b");

    static VarHandle handle(String name) {
        try { return MethodHandles.lookup().findVarHandle(Cell.class, name, int.class); } catch (Exception e) { throw new Error(e); }
    }

    record Test(String name, Consumer<Cell> one, Consumer<Cell> other, Predicate<Cell> forbidden) { }

    static final List<Test> TESTS = List.of(
        new Test("store buffering", c -> { c.x = 1; c.first = c.y; }, c -> { c.y = 1; c.second = c.x; }, c -> c.first + c.second == 0),
        new Test("store buffering with fences", c -> { c.a = 1; VarHandle.fullFence(); c.first = c.b; }, c -> { c.b = 1; VarHandle.fullFence(); c.second = c.a; }, c -> c.first + c.second == 0),
        new Test("store buffering with handles", c -> { A.setVolatile(c, 1); c.first = (int) B.getVolatile(c); }, c -> { B.setVolatile(c, 1); c.second = (int) A.getVolatile(c); }, c -> c.first + c.second == 0),
        new Test("load buffering", c -> { c.first = c.x; c.y = 1; }, c -> { c.second = c.y; c.x = 1; }, c -> c.first + c.second == 2),
        new Test("message passing", c -> { c.a = 1; c.x = 1; }, c -> { c.b = c.a; c.first = c.x; c.second = c.a; }, c -> c.first > c.second),
        new Test("release and acquire", c -> { c.a = 1; B.setRelease(c, 1); }, c -> { c.y = c.a; c.first = (int) B.getAcquire(c); c.second = c.a; }, c -> c.first > c.second),
        new Test("coherence", c -> A.setOpaque(c, 1), c -> { c.first = (int) A.getOpaque(c); c.second = (int) A.getOpaque(c); }, c -> c.first > c.second),
        new Test("final fields", c -> c.frozen = new Frozen(), c -> { Frozen f = c.frozen; c.first = f == null ? 1 : f.value & f.values[0]; }, c -> c.first == 0),
        new Test("tearing", c -> c.wide = -1, c -> { long w = c.wide; c.first = w == 0 || w == -1 ? 0 : 1; }, c -> c.first == 1),
        new Test("word tearing", c -> c.bytes[0] = 1, c -> c.bytes[1] = 1, c -> c.bytes[0] + c.bytes[1] != 2),
        new Test("monitors", c -> { synchronized (c) { c.a++; } }, c -> { synchronized (c) { c.a++; } }, c -> c.a != 2),
        new Test("hash and monitor", c -> { synchronized (c) { c.first = c.hashCode(); } }, c -> c.second = c.hashCode(), c -> c.first != c.second),
        new Test("atomics", c -> A.getAndAdd(c, 1), c -> A.getAndAdd(c, 1), c -> c.a != 2),
        new Test("compare and set", c -> c.first = A.compareAndSet(c, 0, 1) ? 1 : 0, c -> c.second = A.compareAndSet(c, 0, 2) ? 1 : 0, c -> c.first + c.second != 1));

    /** The model allows this one. Seeing it shows that the threads do race. */
    static final Test CONTROL = new Test("plain store buffering", c -> { c.a = 1; c.first = c.b; }, c -> { c.b = 1; c.second = c.a; }, c -> c.first + c.second == 0);

    /** The threads wait for each other after this many cells, or one would run far ahead. */
    static final int STRIDE = 500;

    static void act(Consumer<Cell> actor, Cell[] cells, AtomicInteger arrivals) {
        for (int start = 0; start < cells.length; start += STRIDE) {
            arrivals.incrementAndGet();
            for (int spins = 0; arrivals.get() < 2 * (start / STRIDE + 1) && spins < 20_000; spins++) Thread.onSpinWait();
            for (int i = start; i < start + STRIDE; i++) actor.accept(cells[i]);
        }
    }

    static long race(Test test) throws Exception {
        Cell[] cells = new Cell[20_000];
        Arrays.setAll(cells, i -> new Cell());
        AtomicInteger arrivals = new AtomicInteger();
        Thread rival = new Thread(() -> act(test.other, cells, arrivals));
        rival.start();
        act(test.one, cells, arrivals);
        rival.join();
        return Arrays.stream(cells).filter(test.forbidden).count();
    }

    public static void main(String[] args) throws Exception {
        long deadline = System.nanoTime() + (args.length > 0 ? Long.parseLong(args[0]) * 1_000_000_000L : 0), reordered = 0;
        Map<String, Long> seen = new LinkedHashMap<>();
        do {
            for (Test test : TESTS) seen.merge(test.name, race(test), Long::sum);
            reordered += race(CONTROL);
        } while (System.nanoTime() < deadline);
        seen.forEach((name, count) -> System.out.println(name + ": " + count));
        System.err.println(CONTROL.name + ", which is allowed: " + reordered);
    }
}
// @stress 5000
