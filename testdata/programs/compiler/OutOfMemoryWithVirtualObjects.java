/** The heap fills up in compiled code that has not made its newest object yet. The handlers of that code must still run. */
public class OutOfMemoryWithVirtualObjects {
    static class Node { long payload; Node next; }

    static class Clock {
        long now, reads;

        boolean goesOn() {
            reads++;
            now = System.nanoTime();
            return now != Long.MIN_VALUE;
        }
    }

    static void fill(Clock clock) {
        try {
            Node list = null;
            while (clock.goesOn()) {
                Node node = new Node();
                node.next = list;
                list = node;
            }
        } catch (OutOfMemoryError e) {
            System.out.println("caught");
        } finally {
            System.out.println("finished");
        }
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) fill(new Clock());
    }
}
// @flags -Xmx24m
// @stress 200000
