/** Only a call overflows the stack, so a loop that makes none runs to its end, and so does its `finally`. */
public class OverflowInLoop {
    static int open, sum;

    static int count(int rounds) {
        int total = 0;
        open++;
        try {
            for (int i = 0; i < rounds; i++) total += i;
        } finally {
            open--;
        }
        return total;
    }

    static void loopThenCall(int rounds) {
        int total = 0;
        open++;
        try {
            for (int i = 0; i < rounds; i++) total += i;
        } finally {
            open--;
        }
        sum += total;
        loopThenCall(rounds);
    }

    static void callLoopThenCall(int rounds) {
        sum += count(rounds);
        callLoopThenCall(rounds);
    }

    public static void main(String[] args) {
        for (Runnable recursion : new Runnable[] {() -> loopThenCall(3), () -> callLoopThenCall(3)}) {
            open = 0;
            for (int i = 0; i < 10; i++) {
                try {
                    recursion.run();
                } catch (StackOverflowError expected) {
                }
            }
            System.out.println("left open: " + open);
        }
    }
}
