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

    public static void main(String[] args) {
        Object[] values = {null, Kind.DOT, Kind.LINE, new Box(new Box(9, 1), 2), new Box("a", 1), 3, new int[2]};
        for (Object value : values) System.out.println(describe(value));
        for (Kind kind : Kind.values()) System.out.println(switch (kind) { case DOT -> "first"; case Kind other -> "then " + other; });
    }
}

// @min-jdk 21
// @stress 2000
