/** A field of an element must not be read before the test of the array's class. */
public class HoistedFieldOfRecalledElement {
    static class Leaf { int value = 3; }
    static class Node { Leaf leaf = new Leaf(); }
    static class Other { int bits = 0x7ffffff0; }
    static int run(Object[] all, int n) {
        int s = 0;
        for (int i = 0; i < n; i++) {
            if (all[0] == null) return -1;
            if (all instanceof Node[]) s += ((Node[]) all)[0].leaf.value; else s++;
        }
        return s;
    }
    public static void main(String[] args) {
        Object[][] arrays = {new Node[] {new Node()}, new Other[] {new Other()}};
        long total = 0;
        for (int i = 0; i < 20000; i++) total += run(arrays[i & 1], 20);
        System.out.println(total);
    }
}
// @flags -Xbatch
