package roman;

public class Numerals {
    private static final String[] DIGITS = {"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"};

    public static String of(int number) {
        if (number < 1 || number > 39) {
            throw new IllegalArgumentException(number + " is out of range");
        }
        return "X".repeat(number / 10) + DIGITS[number % 10];
    }
}
