/** The heap fills up inside a block that is synchronized on an object that does not escape. */
public class OutOfMemoryInElidedLock {
    static final class Node { Node next; }
    static final class Lock { long a, b, c, d; }
    static Node head;
    static int calls;
    static void add() {
        synchronized (new Lock()) {
            calls++;
            Node node = new Node();
            node.next = head;
            head = node;
        }
    }
    public static void main(String[] args) {
        for (int i = 0; i < 20000; i++) { add(); head = null; }
        Throwable thrown;
        try { while (true) add(); } catch (Throwable e) { head = null; thrown = e; }
        System.out.println(thrown.getClass().getName());
    }
}
// @flags -Xbatch -Xmx16m -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,OutOfMemoryInElidedLock::add
// @stress 1000000
