/** Work that leaves a loop. Most of these walk lists, so that no optimization of counted loops shapes them. */
public class Loops {
    static class Node {
        Node next;
        int value;
    }

    static class Scale {
        int factor = 3;
    }

    static class Sum {
        int total;
    }

    /** Multiplies before the loop. */
    static int invariantArithmetic(Node list, int x, int y) {
        int sum = 0;
        for (Node node = list; node != null; node = node.next) {
            sum += node.value ^ x * y;
        }
        return sum;
    }

    /** Checks `scale` for null and loads its field before the loop. */
    static void invariantLoad(Node list, Scale scale) {
        for (Node node = list; node != null; node = node.next) {
            node.value ^= scale.factor;
        }
    }

    /** Must load the field in the loop, which may store to it. */
    static void aliasedLoad(Node list, Node other) {
        for (Node node = list; node != null; node = node.next) {
            node.value ^= other.value;
        }
    }

    /** Allocates nothing, and keeps the field in a phi. */
    static int accumulator(Node list) {
        Sum sum = new Sum();
        for (Node node = list; node != null; node = node.next) {
            sum.total += node.value;
        }
        return sum.total;
    }

    /** Is unrolled whole. */
    static int fewIterations(int x) {
        for (int i = 0; i < 3; i++) {
            x *= x;
        }
        return x;
    }

    public static void main(String[] args) {
        Node list = null;
        for (int i = 0; i < 4; i++) {
            Node node = new Node();
            node.next = list;
            list = node;
        }
        Scale scale = new Scale();
        for (int i = 0; i < 20_000; i++) {
            invariantArithmetic(list, i, 3);
            invariantLoad(list, scale);
            aliasedLoad(list, list);
            accumulator(list);
            fewIterations(i);
        }
    }
}
