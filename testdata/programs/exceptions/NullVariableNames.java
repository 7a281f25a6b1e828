// With a LocalVariableTable, a NullPointerException gives the variable's own name (JEP 358).
public class NullVariableNames {
    String[] words = new String[2];

    void read(String parameter, int which) {
        if (which == 0) parameter.length();
        if (which == 1) { String first = null; first.length(); }
        if (which == 2) { int[] sameSlot = null; sameSlot[0] = 1; }
        int index = 1;
        words[index].length();
    }

    public static void main(String[] args) {
        for (int which = 0; which < 4; which++) {
            try { new NullVariableNames().read(null, which); } catch (NullPointerException e) { System.out.println(e.getMessage()); }
        }
    }
}
// @javac -g
