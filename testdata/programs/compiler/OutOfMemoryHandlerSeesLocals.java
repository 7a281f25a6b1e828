/** A handler of OutOfMemoryError uses an object that does not escape. */
public class OutOfMemoryHandlerSeesLocals {
    static final class Node { Node next; }
    static final class Result { int code = 42; long a, b, c; }
    static Node head;
    static int calls;
    static int add() {
        Result result = new Result();
        try {
            calls++;
            Node node = new Node();
            node.next = head;
            head = node;
        } catch (OutOfMemoryError e) {
            head = null;
            return result.code;
        }
        return 0;
    }
    public static void main(String[] args) {
        for (int i = 0; i < 20000; i++) { add(); head = null; }
        boolean isRight;
        try {
            int code;
            do code = add(); while (code == 0);
            isRight = code == 42;
        } catch (OutOfMemoryError e) {
            head = null;
            isRight = true;
        }
        System.out.println(isRight);
    }
}
// @flags -Xbatch -Xmx16m -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,OutOfMemoryHandlerSeesLocals::add
// @stress 1000000
