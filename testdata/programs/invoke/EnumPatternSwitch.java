/** A `switch` on an enum that has patterns too. `Aa` and `BB` have equal hash codes. */
public class EnumPatternSwitch {
    enum Name { Aa, BB, \u00c7a, AaAa, BBBB, Late, Other }

    static int pick(Name name, boolean flag) {
        return switch (name) {
            case BB -> 1;
            case Aa -> 2;
            case \u00c7a -> 3;
            case BBBB -> 4;
            case Name any when flag -> 5;
            case Late, AaAa -> 6;
            case null -> 7;
            case Name any -> 8;
        };
    }

    public static void main(String[] args) {
        for (Name name : Name.values()) System.out.println(pick(name, false) + " " + pick(name, true));
        System.out.println(pick(null, false));
    }
}
// @min-jdk 21
