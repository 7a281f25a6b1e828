// A deep continuation keeps its results, exceptions, references and stack traces while its frames come back a few at a time.
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.util.*;

public class ContinuationSegments {
    static final MethodHandle NEW, RUN, YIELD, IS_DONE, TRACE;
    static final Object OUTER, INNER;

    static {
        try {
            Class<?> type = Class.forName("jdk.internal.vm.Continuation"), scope = Class.forName("jdk.internal.vm.ContinuationScope");
            var lookup = MethodHandles.lookup();
            NEW = erase(lookup.unreflectConstructor(type.getConstructor(scope, Runnable.class)));
            RUN = erase(lookup.unreflect(type.getMethod("run")));
            YIELD = erase(lookup.unreflect(type.getMethod("yield", scope)));
            IS_DONE = erase(lookup.unreflect(type.getMethod("isDone")));
            TRACE = erase(lookup.unreflect(type.getMethod("getStackTrace")));
            OUTER = scope.getConstructor(String.class).newInstance("outer");
            INNER = scope.getConstructor(String.class).newInstance("inner");
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static MethodHandle erase(MethodHandle handle) { return handle.asType(handle.type().erase()); }

    @SuppressWarnings("unchecked")
    static <T extends Throwable> RuntimeException rethrow(Throwable e) throws T { throw (T) e; }

    static void leave(Object scope) {
        try { boolean left = (boolean) YIELD.invokeExact(scope); } catch (Throwable e) { throw rethrow(e); }
    }

    interface Pause { void at(Object continuation, int count) throws Throwable; }

    /** Runs a continuation to its end, from varying heights, and returns how often it has left. */
    static int drive(Object scope, Runnable body, Pause pause) {
        try {
            Object continuation = NEW.invokeExact(scope, (Object) body);
            for (int count = 0; ; count++) {
                runFrom(count % 3, continuation);
                if ((boolean) IS_DONE.invokeExact(continuation)) return count;
                pause.at(continuation, count);
            }
        } catch (Throwable e) {
            throw rethrow(e);
        }
    }

    static void runFrom(int height, Object continuation) throws Throwable {
        if (height > 0) runFrom(height - 1, continuation);
        else RUN.invokeExact(continuation);
    }

    static int down(int depth, Runnable bottom) {
        if (depth > 0) return down(depth - 1, bottom) + 1;
        bottom.run();
        return 0;
    }

    static long count(String method, StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(it -> it.getMethodName().equals(method)).count();
    }

    static class Failure extends RuntimeException {
        int frames;
        Failure(int frames) { super(null, null, false, false); this.frames = frames; }
    }

    /** Goes up and down at random, through methods with each kind of result. It does the same whether it parks or not. */
    static class Wander {
        final Random random;
        final boolean parks;
        int steps = 1500, depth;
        long sum;

        Wander(int seed, boolean parks) { random = new Random(seed); this.parks = parks; }

        long step() {
            int own = ++depth;
            int[] held = {own, random.nextInt()};
            long result = 0;
            try {
                while (steps-- > 0) {
                    int choice = random.nextInt(100);
                    if (choice < 12) { if (parks) leave(OUTER); }
                    else if (choice == 12 && own > 30) throw new Failure(random.nextInt(30));
                    else if (choice == 13) sum = sum * 31 + count("step", new Throwable().getStackTrace());
                    else if (choice < (own < 60 ? 50 : 70) && own > 1) break;
                    else result = result * 31 + call(choice % 6);
                }
            } catch (Failure e) {
                if (e.frames-- > 0) throw e;
            } finally {
                depth--;
                sum = sum * 31 + held[0] - own + held[1];
            }
            return result + own;
        }

        long call(int kind) {
            switch (kind) {
                case 0: return asInt();
                case 1: return Float.floatToIntBits(asFloat() + 1);
                case 2: return Double.doubleToLongBits(asDouble() * 3);
                case 3: return asObject()[0];
                case 4: asVoid(); return 4;
                default: return asBoolean() ? 5 : 6;
            }
        }

        int asInt() { return (int) step(); }
        float asFloat() { return step() / 3f; }
        double asDouble() { return step() / 7.0; }
        long[] asObject() { return new long[] {step()}; }
        void asVoid() { sum += step(); }
        boolean asBoolean() { return step() % 2 == 0; }
    }

    static void wander() {
        long all = 0;
        for (int seed = 0; seed < 20; seed++) {
            Wander plain = new Wander(seed, false), parking = new Wander(seed, true);
            plain.asVoid();
            all += drive(OUTER, parking::asVoid, (continuation, count) -> {
                if (count % 64 != 63) return;
                System.gc();
                long frames = count("step", (StackTraceElement[]) (Object) TRACE.invokeExact(continuation));
                if (frames != parking.depth) System.out.println("a parked trace has " + frames + " of " + parking.depth);
            });
            if (plain.sum != parking.sum) System.out.println("seed " + seed + " differs");
        }
        System.out.println("wandered with " + all + " parks");
    }

    static class Shape { int sides() { return 3; } }
    static class Square extends Shape { int sides() { return 4; } }
    static Shape shape = new Shape();

    static int sides(int depth, Runnable bottom) {
        int[] kept = {depth};
        if (depth == 0) { bottom.run(); return 0; }
        int below = sides(depth - 1, bottom);
        if (depth % 13 == 0) bottom.run();
        return below + shape.sides() + kept[0];
    }

    /** The code of the parked frames becomes invalid, and they park again while they are deoptimized. */
    static void invalidate() {
        for (int i = 0; i < 2000; i++) sides(30, i % 2 == 0 ? () -> {} : i % 4 == 1 ? () -> {} : () -> {});
        drive(OUTER, () -> System.out.println("sides: " + sides(100, () -> leave(OUTER))), (continuation, count) -> {
            if (count == 2) shape = (Shape) Class.forName("ContinuationSegments$Square").getDeclaredConstructor().newInstance();
            System.gc();
        });
    }

    static void nest() {
        Runnable innermost = () -> {
            for (int i = 0; i < 4; i++) {
                leave(i % 2 == 0 ? INNER : OUTER);
                long frames = StackWalker.getInstance().walk(all -> all.filter(it -> it.getMethodName().equals("down")).count());
                System.out.println("nested: " + frames + " " + count("down", new Throwable().getStackTrace()));
            }
        };
        Runnable inner = () -> System.out.println("inner: " + down(40, innermost));
        Runnable outer = () -> System.out.println("outer: " + down(70, () -> drive(INNER, inner, (it, count) -> leave(OUTER))));
        System.out.println("parks: " + drive(OUTER, outer, (it, count) -> System.gc()));
    }

    static WeakReference<Object> weak;

    static void hold() {
        Object held = new Object();
        weak = new WeakReference<>(held);
        down(50, () -> {
            leave(OUTER);
            System.gc();
            System.out.println("collected under its frame: " + weak.refersTo(null));
        });
        java.lang.ref.Reference.reachabilityFence(held);
    }

    static void release() {
        drive(OUTER, () -> down(50, () -> {
            hold();
            System.gc();
            System.out.println("collected after its frame: " + weak.refersTo(null));
        }), (it, count) -> {});
    }

    public static void main(String[] args) {
        for (int i = 0; i < 2000; i++) down(20, () -> {});
        wander();
        invalidate();
        nest();
        release();
    }
}
// @min-jdk 21
// @flags --add-opens java.base/jdk.internal.vm=ALL-UNNAMED -Xbatch
// @stress 2000
