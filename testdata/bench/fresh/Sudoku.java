import java.util.*;

/** Backtracking search: solves grids that are made by blanking cells of a shuffled solution. */
public class Sudoku {
    static final int ROUNDS = 450 * Integer.getInteger("scale", 1);

    final int[][] cells = new int[9][9];
    long guesses;

    boolean allows(int row, int column, int digit) {
        for (int i = 0; i < 9; i++) {
            if (cells[row][i] == digit || cells[i][column] == digit) return false;
            if (cells[row / 3 * 3 + i / 3][column / 3 * 3 + i % 3] == digit) return false;
        }
        return true;
    }

    boolean solve(int position) {
        if (position == 81) return true;
        int row = position / 9, column = position % 9;
        if (cells[row][column] != 0) return solve(position + 1);
        for (int digit = 1; digit <= 9; digit++) {
            if (!allows(row, column, digit)) continue;
            guesses++;
            cells[row][column] = digit;
            if (solve(position + 1)) return true;
        }
        cells[row][column] = 0;
        return false;
    }

    public static void main(String[] args) {
        Random random = new Random(9);
        List<Integer> digits = new ArrayList<>(List.of(1, 2, 3, 4, 5, 6, 7, 8, 9));
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Collections.shuffle(digits, random);
            Sudoku grid = new Sudoku();
            for (int i = 0; i < 81; i++) {
                if (random.nextInt(100) < 42) grid.cells[i / 9][i % 9] = digits.get((i / 9 * 3 + i / 27 + i % 9) % 9);
            }
            checksum = checksum * 31 + (grid.solve(0) ? grid.guesses : -1);
        }
        System.out.println(checksum);
    }
}
