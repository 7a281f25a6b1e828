import java.util.List;

/** Fields that are read while compiling. */
public class Constants {
    record Limits(int low, int high) {}

    static final int SIZE = Integer.parseInt("42");
    static final int[] TABLE = new int[SIZE];
    static final Limits LIMITS = new Limits(3, SIZE);
    static final List<Integer> PRIMES = List.of(2, 3, 5, 7);
    static final String NAME = "ijen";
    static int changing = 42;

    /** This and the next four return constants. */
    static int staticFinal() {
        Tiers.optimize();
        return SIZE + 1;
    }

    static int arrayLength() {
        Tiers.optimize();
        return TABLE.length;
    }

    static int recordComponents() {
        Tiers.optimize();
        return LIMITS.high() - LIMITS.low();
    }

    /** The library marks the elements of its immutable lists as `@Stable`, and the array of a string too. */
    static int stableList() {
        Tiers.optimize();
        return PRIMES.get(2);
    }

    static int stableString() {
        Tiers.optimize();
        return NAME.length();
    }

    /** This and the next must load. */
    static int plainStatic() {
        Tiers.optimize();
        return changing;
    }

    static int plainElement() {
        Tiers.optimize();
        return TABLE[1];
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            staticFinal();
            arrayLength();
            recordComponents();
            stableList();
            stableString();
            plainStatic();
            plainElement();
        }
    }
}
