/** Tight loops over arrays: the sieve of Eratosthenes, and a histogram of the gaps between primes. */
public class Sieve {
    static final int ROUNDS = 85 * Integer.getInteger("scale", 1);

    static int[] gapHistogram(int limit) {
        boolean[] composite = new boolean[limit + 1];
        for (int i = 2; i * i <= limit; i++) {
            if (!composite[i]) {
                for (int multiple = i * i; multiple <= limit; multiple += i) {
                    composite[multiple] = true;
                }
            }
        }
        int[] gaps = new int[200];
        int previous = 2;
        for (int i = 3; i <= limit; i++) {
            if (!composite[i]) {
                gaps[i - previous]++;
                previous = i;
            }
        }
        return gaps;
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (int count : gapHistogram(500_000 + round)) {
                checksum = checksum * 31 + count;
            }
        }
        System.out.println(checksum);
    }
}
