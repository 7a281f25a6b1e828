/** Static recursive calls: Fibonacci numbers, Takeuchi's function and the queens puzzle. */
public class Recursion {
    static final int ROUNDS = 30 * Integer.getInteger("scale", 1);

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int takeuchi(int x, int y, int z) {
        if (y >= x) {
            return z;
        }
        return takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y));
    }

    static boolean isSafe(int[] columns, int row, int column) {
        for (int earlier = 0; earlier < row; earlier++) {
            if (columns[earlier] == column || Math.abs(columns[earlier] - column) == row - earlier) {
                return false;
            }
        }
        return true;
    }

    static int queens(int[] columns, int row) {
        if (row == columns.length) {
            return 1;
        }
        int solutions = 0;
        for (int column = 0; column < columns.length; column++) {
            if (isSafe(columns, row, column)) {
                columns[row] = column;
                solutions += queens(columns, row + 1);
            }
        }
        return solutions;
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + fibonacci(28) + takeuchi(22, 16, 8) + queens(new int[9], 0);
        }
        System.out.println(checksum);
    }
}
