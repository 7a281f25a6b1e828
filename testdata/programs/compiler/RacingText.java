// A string has only characters that its array has had, though another thread writes to that. A search with very many
// false starts gives the right index.
import java.util.*;

public class RacingText {
    static volatile boolean isDone;

    static void race(int length, int rounds) throws InterruptedException {
        char[] chars = new char[length];
        Arrays.fill(chars, 'a');
        isDone = false;
        Thread writer = new Thread(() -> {
            while (!isDone) chars[5] ^= 'a' ^ '\u012f';
        });
        writer.start();
        int strays = 0;
        for (int round = 0; round < rounds; round++) {
            char seen = new String(chars).charAt(5);
            if (seen != 'a' && seen != '\u012f') strays++;
        }
        isDone = true;
        writer.join();
        System.out.println(length + ": " + strays);
    }

    public static void main(String[] args) throws InterruptedException {
        race(20, 50_000);
        race(3000, 5_000);
        String wanted = "\u0100".repeat(2000) + "x\u0100";
        System.out.println(("\u0100".repeat(12_000) + wanted).indexOf(wanted) + " " + "a".repeat(9000).indexOf("aa\u0100a"));
    }
}
// @stress 5000
