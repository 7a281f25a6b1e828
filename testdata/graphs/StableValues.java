import java.util.function.Supplier;

/** Values that are set once, and later than their holder. */
public class StableValues {
    static final Supplier<String> NAME = StableValue.supplier(() -> "ijen");
    static final StableValue<String> UNSET = StableValue.of();

    /** Returns a constant. */
    static int set() {
        Tiers.optimize();
        return NAME.get().length();
    }

    /** Must load. */
    static boolean unset() {
        Tiers.optimize();
        return UNSET.isSet();
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            set();
            unset();
        }
    }
}
// @min-jdk 25
// @max-jdk 25
// @javac --enable-preview
// @flags --enable-preview
