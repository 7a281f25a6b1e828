/** Allocation: short-lived complete trees, beside a long-lived search tree that is updated by copying paths. */
public class Trees {
    static final int ROUNDS = 50 * Integer.getInteger("scale", 1);

    static final class Node {
        final int key;
        final Node left;
        final Node right;

        Node(int key, Node left, Node right) {
            this.key = key;
            this.left = left;
            this.right = right;
        }
    }

    static Node complete(int key, int depth) {
        if (depth == 0) {
            return new Node(key, null, null);
        }
        return new Node(key, complete(2 * key, depth - 1), complete(2 * key + 1, depth - 1));
    }

    static Node insert(Node node, int key) {
        if (node == null) {
            return new Node(key, null, null);
        }
        if (key < node.key) {
            return new Node(node.key, insert(node.left, key), node.right);
        }
        return new Node(node.key, node.left, insert(node.right, key));
    }

    static long sum(Node node) {
        return node == null ? 0 : node.key + sum(node.left) + sum(node.right);
    }

    public static void main(String[] args) {
        Node index = null;
        int key = 1;
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (int depth = 4; depth <= 16; depth += 2) {
                checksum = checksum * 31 + sum(complete(round, depth));
            }
            for (int i = 0; i < 4000; i++) {
                key = key * 1_664_525 + 1_013_904_223;
                index = insert(index, key);
            }
        }
        System.out.println(checksum + sum(index));
    }
}
