import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.util.function.IntUnaryOperator;

/** Method handles, call sites and lambdas, of which only the work of the target is left. */
public class Handles {
    static class Target {
        int count;

        static int multiply(int x, int y) { return x * y; }

        static int twice(IntUnaryOperator operator, int x) { return operator.applyAsInt(operator.applyAsInt(x)); }
    }

    record Pair(int first, int second) {}

    static final MethodHandle MULTIPLY;
    static final VarHandle COUNT;

    static {
        try {
            MethodType type = MethodType.methodType(int.class, int.class, int.class);
            MULTIPLY = MethodHandles.lookup().findStatic(Target.class, "multiply", type);
            COUNT = MethodHandles.lookup().findVarHandle(Target.class, "count", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static final MethodHandle BOUND = MethodHandles.insertArguments(MULTIPLY, 1, 1001);
    static final MethodHandle MUTABLE_SITE = new MutableCallSite(MULTIPLY).dynamicInvoker();

    static int direct(int x, int y) throws Throwable {
        Tiers.optimize();
        return (int) MULTIPLY.invokeExact(x, y);
    }

    static int bound(int x) throws Throwable {
        Tiers.optimize();
        return (int) BOUND.invokeExact(x);
    }

    /** A record's `hashCode` is an `invokedynamic` with a constant call site. */
    static int constantSite(Pair pair) {
        Tiers.optimize();
        return pair.hashCode();
    }

    /** Also guards that the site still has its target. */
    static int mutableSite(int x, int y) throws Throwable {
        Tiers.optimize();
        return (int) MUTABLE_SITE.invokeExact(x, y);
    }

    static int variableHandle(Target target) {
        return (int) COUNT.getAndAdd(target, 1);
    }

    static int lambda(int x) {
        Tiers.optimize();
        return Target.twice(y -> y * y, x);
    }

    /** Allocates nothing. */
    static int capturingLambda(int x, int factor) {
        Tiers.optimize();
        return Target.twice(y -> y * factor, x);
    }

    public static void main(String[] args) throws Throwable {
        Target target = new Target();
        for (int i = 0; i < 20_000; i++) {
            direct(i, 3);
            bound(i);
            constantSite(new Pair(i, 3));
            mutableSite(i, 3);
            variableHandle(target);
            lambda(i);
            capturingLambda(i, 3);
        }
    }
}
