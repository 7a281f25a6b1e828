/** Branches that are left out, or that become selections. */
public class Branches {
    /** Has a guard in place of the path that never ran. */
    static int coldPath(int x) {
        if (x < 0) {
            System.out.println("negative: " + x);
        }
        return x + 1;
    }

    /** Has no code for the cases that never ran. */
    static int coldCases(int kind, int x) {
        return switch (kind) {
            case 0 -> x * x;
            case 1 -> x + 5;
            case 2 -> x / kind;
            default -> Integer.parseInt("1" + x);
        };
    }

    /** Selects, since both ways are common. */
    static int evenOdds(int x, int y) {
        return (x < y ? x + 1 : y) * y;
    }

    /** Keeps its branch, which the processor predicts well. */
    static int longOdds(int x, int y) {
        return (x < y ? x + 1 : y) * y;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            coldPath(i);
            coldCases(1, i);
            evenOdds(i % 10, 5);
            longOdds(i % 32, 1);
        }
    }
}
