/** The cache of boxes must not be read before the test of the number. */
public class HoistedLongBoxCache {
    static class Cell { Long value; }
    static void fill(Cell[] cells, long value) {
        for (int i = 0; i < cells.length; i++) cells[i].value = value;
    }
    public static void main(String[] args) {
        Cell[] cells = new Cell[20];
        for (int i = 0; i < cells.length; i++) cells[i] = new Cell();
        long total = 0;
        for (int i = 0; i < 20000; i++) { fill(cells, i * 1000003L); total += cells[7].value; }
        System.out.println(total);
    }
}
// @flags -Xbatch
