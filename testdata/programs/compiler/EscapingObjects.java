import java.util.Optional;

/** Objects that escape on some paths only: with cycles, locks, boxes, merges and exceptions. */
public class EscapingObjects {
    static class Node {
        final Node parent;
        Node next;
        Object payload;
        int value;

        Node(Node parent) { this.parent = parent; }

        synchronized int get(int key) {
            if (key % 7 == 0) throw new IllegalStateException();
            return value + key;
        }
    }

    record Pair(int number, Object object) {}

    static Object sink;

    static int lockedCycle(int key) {
        Node first = new Node(null), second = new Node(first);
        first.next = second;
        second.payload = (Long) (long) (key * 37);
        first.payload = (Integer) key;
        int sum = 0;
        synchronized (first) {
            synchronized (second) {
                for (int i = 0; i < (key & 15); i++) {
                    second.value += i;
                    if ((key & 63) == i) sink = second;
                    try {
                        sum += first.get(key + i);
                    } catch (IllegalStateException e) {
                        sum += second.parent.next.value;
                    }
                }
                if (Thread.holdsLock(first)) sum++;
            }
        }
        return sum + ((Long) second.payload).intValue() + (first.payload == (Object) (Integer) key ? 1 : 0);
    }

    static int merged(int key) {
        Node first = new Node(null), second = new Node(null);
        first.value = 1;
        second.value = 2;
        if ((key & 1) == 0) {
            Node kept = first;
            first = second;
            second = kept;
        }
        first.value += key;
        Node third = (key & 2) == 0 ? first : new Node(second);
        third.value++;
        Pair pair = (key & 4) == 0 ? new Pair(key, first) : new Pair(1, third);
        if (key % 97 == 0) sink = pair;
        return first.value * 3 + second.value + (pair.object() == first ? 5 : 0) + pair.number();
    }

    static int array(int key) {
        Object[] all = {new Node(null), key, "s", null};
        all[3] = all;
        int sum = 0;
        for (Object each : all) {
            sum += each instanceof Node node ? node.value + 1 : each instanceof Integer i ? i : each == all ? 9 : 2;
        }
        try {
            all[key % 5] = all[0];
        } catch (ArrayIndexOutOfBoundsException e) {
            sum++;
        }
        return sum + (all[1] == all[0] ? 1 : 0);
    }

    static int text(int key) {
        StringBuilder builder = new StringBuilder(2);
        for (int i = 0; i < key % 5; i++) builder.append((char) (key % 3 == 0 ? 300 + i : 'a' + i));
        String string = new String(new char[] {'x', (char) key});
        return builder.toString().hashCode() + string.charAt(1) + Optional.of(key).map(i -> i + 1).orElse(0);
    }

    public static void main(String[] args) {
        long[] sums = new long[4];
        for (int i = 0; i < 20000; i++) {
            sums[0] += lockedCycle(i % 400);
            sums[1] += merged(i % 400);
            sums[2] += array(i % 400);
            sums[3] += text(i % 400);
        }
        System.out.println(java.util.Arrays.toString(sums));
    }
}
// @flags -Xbatch
