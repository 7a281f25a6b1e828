/** Strided floating point: an in-place fast Fourier transform. */
public class Fourier {
    static final int ROUNDS = 1800 * Integer.getInteger("scale", 1);
    static final int SIZE = 4096;

    static void transform(double[] real, double[] imaginary, double[] cosines, double[] sines) {
        for (int half = SIZE / 2, stride = 1; half > 0; half /= 2, stride *= 2) {
            for (int start = 0; start < SIZE; start += 2 * half) {
                for (int k = 0; k < half; k++) {
                    int a = start + k, b = a + half;
                    double x = real[a] - real[b], y = imaginary[a] - imaginary[b];
                    real[a] += real[b];
                    imaginary[a] += imaginary[b];
                    real[b] = x * cosines[k * stride] + y * sines[k * stride];
                    imaginary[b] = y * cosines[k * stride] - x * sines[k * stride];
                }
            }
        }
    }

    public static void main(String[] args) {
        double[] real = new double[SIZE], imaginary = new double[SIZE], cosines = new double[SIZE], sines = new double[SIZE];
        for (int i = 0; i < SIZE; i++) {
            cosines[i] = StrictMath.cos(2 * Math.PI * i / SIZE);
            sines[i] = StrictMath.sin(2 * Math.PI * i / SIZE);
        }
        double checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < SIZE; i++) {
                real[i] = (i + round) % 17;
                imaginary[i] = 0;
            }
            transform(real, imaginary, cosines, sines);
            checksum += real[round % SIZE];
        }
        System.out.println(checksum);
    }
}
