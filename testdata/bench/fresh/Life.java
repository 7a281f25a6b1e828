/** Branches over boolean grids: Conway's game on a torus. */
public class Life {
    static final int ROUNDS = 3000 * Integer.getInteger("scale", 1);
    static final int SIZE = 64;

    static int neighbours(boolean[][] grid, int row, int column) {
        int count = 0;
        for (int dr = -1; dr <= 1; dr++) {
            for (int dc = -1; dc <= 1; dc++) {
                if ((dr != 0 || dc != 0) && grid[(row + dr + SIZE) % SIZE][(column + dc + SIZE) % SIZE]) count++;
            }
        }
        return count;
    }

    public static void main(String[] args) {
        boolean[][] grid = new boolean[SIZE][SIZE];
        long population = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < 40; i++) grid[(round * 7 + i * i) % SIZE][(round + i * 3) % SIZE] = true;
            boolean[][] next = new boolean[SIZE][SIZE];
            for (int row = 0; row < SIZE; row++) {
                for (int column = 0; column < SIZE; column++) {
                    int count = neighbours(grid, row, column);
                    next[row][column] = count == 3 || count == 2 && grid[row][column];
                    if (next[row][column]) population++;
                }
            }
            grid = next;
        }
        System.out.println(population);
    }
}
