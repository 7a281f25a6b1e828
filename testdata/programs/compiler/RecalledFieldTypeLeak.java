/** A value that was stored in a field has the field's type only on that path. */
public class RecalledFieldTypeLeak {
    int[] ints; StringBuilder builder; int sum;
    int viaArray(Object o) {
        if (o instanceof int[]) { ints = (int[]) o; sum += ints.length; }
        return o instanceof String ? 1 : 0;
    }
    int viaClass(Object[] all) {
        Object o = all[0];
        if (o instanceof StringBuilder) { builder = (StringBuilder) o; if (builder == null) sum++; }
        return o instanceof String ? 1 : 0;
    }
    public static void main(String[] args) {
        RecalledFieldTypeLeak t = new RecalledFieldTypeLeak();
        Object[] a = {new int[1], "s"};
        Object[][] b = {{new StringBuilder()}, {"s"}};
        int x = 0, y = 0;
        for (int i = 0; i < 40000; i++) { x += t.viaArray(a[i & 1]); y += t.viaClass(b[i & 1]); }
        System.out.println(x + " " + y);
    }
}
// @flags -Xbatch
