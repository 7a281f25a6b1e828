/** Instructions throw to handlers that never look at the exception, beside some that do. */
public class IgnoredExceptions {
    static class Box { int value = 3; int get() { return value; } }

    static int finished;
    static final Object LOCK = new Object();

    static int element(int[] array, int index) { return array[index]; }

    static synchronized int quotient(int x, int y) { return x / y; }

    static int byKind(int[] array, int index, Box box, Object any, int divisor) {
        int sum = 0;
        try {
            sum += element(array, index);
            sum += box.value + box.get() + array.length;
            sum += ((CharSequence) any).length();
            sum += quotient(100, divisor) + (int) (7L % divisor);
            array[index + 1] = 0;
        } catch (NullPointerException e) {
            sum += 1_000;
        } catch (IndexOutOfBoundsException e) {
            sum += 20_000;
        } catch (ClassCastException e) {
            sum += 300_000;
        } catch (RuntimeException e) {
            sum += 4_000_000;
        }
        return sum + (Thread.holdsLock(IgnoredExceptions.class) ? 1 << 30 : 0);
    }

    static int throughOthers(int[] array, int index, int divisor) {
        try {
            try {
                synchronized (LOCK) {
                    return array[index] / divisor;
                }
            } catch (ArithmeticException e) {
                return e.getStackTrace() == null ? -1 : -2;
            } finally {
                finished++;
            }
        } catch (Exception e) {
            return Thread.holdsLock(LOCK) ? -3 : -4;
        }
    }

    /** No call here ever has a receiver. */
    static int neverCalled(Box box, Runnable task, String text, int which) {
        try {
            if (which == 0) task.run();
            return which == 1 ? box.get() : text.length();
        } catch (NullPointerException e) {
            return which;
        }
    }

    public static void main(String[] args) {
        Object[] objects = {"text", new StringBuilder("ab"), 1, null};
        long total = 0;
        for (int i = 0; i < 60_000; i++) {
            // Nothing throws until the methods have been optimized.
            int k = i < 20_000 ? 0 : i;
            int[] array = k % 13 == 1 ? null : new int[] {5, 6, 7};
            total += byKind(array, k % 5 - (k % 17 == 1 ? 2 : 0), k % 7 == 1 ? null : new Box(), objects[k % 4], 1 - k % 3);
            total += 31L * throughOthers(array, k % 4, 1 - k % 3);
            total += neverCalled(k > 59_000 ? new Box() : null, null, k > 59_500 ? "late" : null, i % 3);
        }
        System.out.println(total + " " + finished);
    }
}
// @flags -Xbatch
// @stress 2000
