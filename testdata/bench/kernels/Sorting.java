import java.util.Arrays;
import java.util.Random;

/** Quicksort and merge sort of int arrays, checked against the library's sort. */
public class Sorting {
    static final int ROUNDS = 27 * Integer.getInteger("scale", 1);

    static void swap(int[] values, int i, int j) {
        int saved = values[i];
        values[i] = values[j];
        values[j] = saved;
    }

    static void quicksort(int[] values, int low, int high) {
        if (low >= high) {
            return;
        }
        int pivot = values[(low + high) >>> 1];
        int i = low;
        int j = high;
        while (i <= j) {
            while (values[i] < pivot) {
                i++;
            }
            while (values[j] > pivot) {
                j--;
            }
            if (i <= j) {
                swap(values, i++, j--);
            }
        }
        quicksort(values, low, j);
        quicksort(values, i, high);
    }

    static void mergeSort(int[] values, int[] scratch, int from, int to) {
        if (to - from < 2) {
            return;
        }
        int middle = (from + to) >>> 1;
        mergeSort(values, scratch, from, middle);
        mergeSort(values, scratch, middle, to);
        int left = from;
        int right = middle;
        for (int i = from; i < to; i++) {
            if (right == to || (left < middle && values[left] <= values[right])) {
                scratch[i] = values[left++];
            } else {
                scratch[i] = values[right++];
            }
        }
        System.arraycopy(scratch, from, values, from, to - from);
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        int[] values = new int[30_000];
        for (int i = 0; i < values.length; i++) {
            values[i] = random.nextInt(1_000_000);
        }
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            values[round] = random.nextInt(1_000_000);
            int[] quick = values.clone();
            int[] merged = values.clone();
            int[] expected = values.clone();
            quicksort(quick, 0, quick.length - 1);
            mergeSort(merged, new int[merged.length], 0, merged.length);
            Arrays.sort(expected);
            if (!Arrays.equals(quick, expected) || !Arrays.equals(merged, expected)) {
                throw new AssertionError("not sorted");
            }
            checksum = checksum * 31 + expected[expected.length / 2];
        }
        System.out.println(checksum);
    }
}
