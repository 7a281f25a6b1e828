/** Switches that link through SwitchBootstraps, with dynamic constants for qualified enum labels. */
public class PatternSwitches {
    sealed interface Shape permits Kind, Box {}
    enum Kind implements Shape { DOT, LINE }
    record Box(Object content, int size) implements Shape {}

    static String describe(Object value) {
        return switch (value) {
            case null -> "null";
            case Kind.DOT -> "dot";
            case Box(Box(var inner, int size), int outer) when size < outer -> "nested " + describe(inner);
            case Shape shape -> "shape " + shape;
            case Integer number when number > 5 -> "large";
            case int[] array -> "array of " + array.length;
            default -> "other";
        };
    }

    enum Coin { PENNY { public String toString() { return "p"; } }, POUND }

    static String classify(Object value) {
        return switch (value) {
            case Box box when box.size() > 1 -> "large box";
            case Box box when box.content() == null -> "empty box";
            case Shape shape -> "shape";
            case Object[] array -> "objects";
            case CharSequence text when text.isEmpty() -> "nothing";
            default -> "other";
        };
    }

    static String answer(String word) {
        return switch (word) {
            case null -> "none";
            case "yes", "\0\u00e9" -> "known";
            case String other when other.length() > 3 -> "long";
            case "no" -> "refused";
            case String other -> "short";
        };
    }

    static int worth(Coin coin, boolean counts) {
        return switch (coin) {
            case Coin any when !counts -> 0;
            case PENNY -> 1;
            case POUND -> 100;
        };
    }

    public static void main(String[] args) {
        Object[] values = {null, Kind.DOT, Kind.LINE, new Box(new Box(9, 1), 2), new Box("a", 1), 3, new int[2]};
        for (Object value : values) System.out.println(describe(value));
        for (Kind kind : Kind.values()) System.out.println(switch (kind) { case DOT -> "first"; case Kind other -> "then " + other; });
        for (Object value : new Object[] {new Box(1, 2), new Box(null, 0), new Box(1, 0), new String[0], new int[0], "", "a"}) {
            System.out.println(classify(value));
        }
        for (String word : new String[] {null, "yes", "\0\u00e9", "maybe", "no", "eh"}) System.out.println(answer(word));
        for (Coin coin : Coin.values()) System.out.println(worth(coin, true) + " " + worth(coin, false));
        try {
            classify(null);
        } catch (NullPointerException expected) {
            System.out.println("no case for null");
        }
    }
}

// @min-jdk 21
// @stress 2000
