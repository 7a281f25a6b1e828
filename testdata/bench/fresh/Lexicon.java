import java.util.*;

/** Linked structures with generics: a balanced tree that never changes in place, and a trie, over the same words. */
public class Lexicon {
    static final int ROUNDS = 8 * Integer.getInteger("scale", 1);

    record Tree<K extends Comparable<K>>(Tree<K> left, K key, Tree<K> right, int height) {
        static int height(Tree<?> tree) { return tree == null ? 0 : tree.height; }

        static <K extends Comparable<K>> Tree<K> of(Tree<K> left, K key, Tree<K> right) {
            return new Tree<>(left, key, right, 1 + Math.max(height(left), height(right)));
        }

        static <K extends Comparable<K>> Tree<K> balanced(Tree<K> left, K key, Tree<K> right) {
            if (height(left) > height(right) + 1) {
                if (height(left.left) >= height(left.right)) return of(left.left, left.key, of(left.right, key, right));
                return of(of(left.left, left.key, left.right.left), left.right.key, of(left.right.right, key, right));
            }
            if (height(right) > height(left) + 1) {
                if (height(right.right) >= height(right.left)) return of(of(left, key, right.left), right.key, right.right);
                return of(of(left, key, right.left.left), right.left.key, of(right.left.right, right.key, right.right));
            }
            return of(left, key, right);
        }

        static <K extends Comparable<K>> Tree<K> with(Tree<K> tree, K key) {
            if (tree == null) return of(null, key, null);
            int order = key.compareTo(tree.key);
            if (order == 0) return tree;
            return order < 0 ? balanced(with(tree.left, key), tree.key, tree.right) : balanced(tree.left, tree.key, with(tree.right, key));
        }
    }

    static class Trie {
        final Map<Character, Trie> children = new HashMap<>();
        boolean endsWord;

        void add(String word) {
            Trie node = this;
            for (char letter : word.toCharArray()) node = node.children.computeIfAbsent(letter, key -> new Trie());
            node.endsWord = true;
        }

        int words() {
            int count = endsWord ? 1 : 0;
            for (Trie child : children.values()) count += child.words();
            return count;
        }
    }

    public static void main(String[] args) {
        Random random = new Random(4);
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Tree<String> tree = null;
            Trie trie = new Trie();
            for (int i = 0; i < 20_000; i++) {
                String word = Integer.toString(random.nextInt(1 << 8 + i % 16), 26);
                tree = Tree.with(tree, word);
                trie.add(word);
            }
            checksum = checksum * 31 + tree.height() + tree.key().hashCode() + trie.words();
        }
        System.out.println(checksum);
    }
}
