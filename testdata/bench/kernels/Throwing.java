/** Exceptions: thrown by the program, the library and the VM, then wrapped and caught a few frames up. */
public class Throwing {
    static final int ROUNDS = 35 * Integer.getInteger("scale", 1);
    static final String[] INPUTS = {"12", "3", "x7", "0", "-4", "250", "7", "1", null, "5"};
    static final int[] STOCK = {9, 40, 13, 77, 5, 61, 28, 30};

    static int closed;

    static class RejectedException extends Exception {
        RejectedException(String reason, Throwable cause) {
            super(reason, cause);
        }
    }

    static class Transaction implements AutoCloseable {
        @Override
        public void close() {
            closed++;
        }
    }

    static int parse(String input) throws RejectedException {
        try {
            return Integer.parseInt(input.trim());
        } catch (NumberFormatException | NullPointerException e) {
            throw new RejectedException("not a number", e);
        }
    }

    static int share(int slot) {
        if (slot < 0) {
            throw new IllegalArgumentException("negative slot");
        }
        return STOCK[slot] / slot;
    }

    static int handle(String input, int layers) throws RejectedException {
        try (Transaction transaction = new Transaction()) {
            return layers == 0 ? share(parse(input)) : handle(input, layers - 1) + 1;
        }
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int i = 0; i < ROUNDS * 10_000; i++) {
            try {
                checksum += handle(INPUTS[i % INPUTS.length], i % 3);
            } catch (RejectedException e) {
                checksum += e.getMessage().length();
            } catch (ArithmeticException | ArrayIndexOutOfBoundsException e) {
                checksum ^= i;
            } catch (RuntimeException e) {
                checksum--;
            } finally {
                checksum *= 31;
            }
        }
        System.out.println(checksum + closed);
    }
}
