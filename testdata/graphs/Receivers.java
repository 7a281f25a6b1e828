/** Virtual calls that are inlined. Each body has an operation of its own, which shows it in the graph. */
public class Receivers {
    interface Step {
        int apply(int x);
    }

    static class Square implements Step {
        public int apply(int x) { return x * x; }
    }

    static class Halve implements Step {
        public int apply(int x) { return x >> 1; }
    }

    static class Flip implements Step {
        public int apply(int x) { return x ^ 85; }
    }

    abstract static class Shape {
        int scaled(int x) { return x * x; }
    }

    static class Circle extends Shape {}

    static class Box extends Shape {}

    static class Ring extends Shape {}

    abstract static class Codec {
        abstract int encode(int x);
    }

    static class OnlyCodec extends Codec {
        int encode(int x) { return x ^ 85; }
    }

    /** Guards the class, and does not call. */
    static int monomorphic(Step step, int x) {
        Tiers.optimize();
        return step.apply(x);
    }

    /** Has both bodies, and does not call. */
    static int bimorphic(Step step, int x) {
        return step.apply(x);
    }

    /** This and the next check only for null, by class hierarchy analysis. */
    static int notOverridden(Shape shape, int x) {
        Tiers.optimize();
        return shape.scaled(x);
    }

    static int onlyImplementation(Codec codec, int x) {
        Tiers.optimize();
        return codec.encode(x);
    }

    public static void main(String[] args) {
        Step[] steps = {new Square(), new Halve(), new Flip()};
        Shape[] shapes = {new Circle(), new Box(), new Ring()};
        Codec codec = new OnlyCodec();
        for (int i = 0; i < 20_000; i++) {
            monomorphic(steps[0], i);
            bimorphic(steps[i % 3 / 2], i);
            notOverridden(shapes[i % 3], i);
            onlyImplementation(codec, i);
        }
    }
}
