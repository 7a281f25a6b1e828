/** Floating point over two-dimensional arrays: matrix products and a diffusion stencil. */
public class Matrix {
    static final int ROUNDS = 90 * Integer.getInteger("scale", 1);
    static final int SIZE = 80;

    static double[][] multiply(double[][] a, double[][] b) {
        double[][] product = new double[a.length][b[0].length];
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < b[0].length; j++) {
                double sum = 0;
                for (int k = 0; k < b.length; k++) {
                    sum += a[i][k] * b[k][j];
                }
                product[i][j] = sum;
            }
        }
        return product;
    }

    static void diffuse(double[][] grid) {
        for (int i = 1; i < grid.length - 1; i++) {
            for (int j = 1; j < grid[i].length - 1; j++) {
                grid[i][j] = 0.25 * (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]);
            }
        }
    }

    public static void main(String[] args) {
        double[][] a = new double[SIZE][SIZE];
        double[][] b = new double[SIZE][SIZE];
        for (int i = 0; i < SIZE; i++) {
            for (int j = 0; j < SIZE; j++) {
                a[i][j] = 1.0 / (i + j + 1);
                b[i][j] = (i * j) % 7 - 2.5;
            }
        }
        double checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            a[round % SIZE][0] += 0.5;
            double[][] product = multiply(a, b);
            for (int step = 0; step < 20; step++) {
                diffuse(product);
            }
            for (int i = 0; i < SIZE; i++) {
                checksum += product[i][i];
            }
        }
        System.out.println(checksum);
    }
}
