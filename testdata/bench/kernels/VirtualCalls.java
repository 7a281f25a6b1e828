import java.util.Random;

/** Virtual calls with many receiver classes: evaluates a random expression tree. */
public class VirtualCalls {
    static final int ROUNDS = 65 * Integer.getInteger("scale", 1);

    abstract static class Expression {
        abstract int evaluate(int[] variables);
    }

    static class Constant extends Expression {
        private final int value;

        Constant(int value) {
            this.value = value;
        }

        @Override
        int evaluate(int[] variables) {
            return value;
        }
    }

    static class Variable extends Expression {
        private final int index;

        Variable(int index) {
            this.index = index;
        }

        @Override
        int evaluate(int[] variables) {
            return variables[index];
        }
    }

    abstract static class Binary extends Expression {
        private Expression left;
        private Expression right;

        abstract int combine(int a, int b);

        @Override
        int evaluate(int[] variables) {
            return combine(left.evaluate(variables), right.evaluate(variables));
        }
    }

    static class Sum extends Binary {
        @Override
        int combine(int a, int b) {
            return a + b;
        }
    }

    static class ClampedSum extends Sum {
        @Override
        int combine(int a, int b) {
            return Math.min(super.combine(a, b), 1_000_000);
        }
    }

    static class Difference extends Binary {
        @Override
        int combine(int a, int b) {
            return a - b;
        }
    }

    static class Product extends Binary {
        @Override
        int combine(int a, int b) {
            return a * b;
        }
    }

    static Expression grow(Random random, int depth) {
        if (depth == 0) {
            return random.nextBoolean() ? new Constant(random.nextInt(9) + 1) : new Variable(random.nextInt(3));
        }
        Binary node = switch (random.nextInt(4)) {
            case 0 -> new Sum();
            case 1 -> new ClampedSum();
            case 2 -> new Difference();
            default -> new Product();
        };
        node.left = grow(random, depth - 1);
        node.right = grow(random, depth - 1);
        return node;
    }

    public static void main(String[] args) {
        Expression expression = grow(new Random(2), 9);
        long checksum = 0;
        for (int i = 0; i < ROUNDS * 500; i++) {
            checksum = checksum * 31 + expression.evaluate(new int[] {i, i % 7, -i});
        }
        System.out.println(checksum);
    }
}
