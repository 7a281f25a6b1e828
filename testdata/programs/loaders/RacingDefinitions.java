// Of the threads that define one name in a new loader at once, exactly one succeeds (JVMS 5.3.5).
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;

public class RacingDefinitions {
    public static class Prize {}

    static class Shared extends ClassLoader {
        static { registerAsParallelCapable(); }

        boolean wins(byte[] bytes) {
            try {
                return defineClass(null, bytes, 0, bytes.length) == findLoadedClass(Prize.class.getName());
            } catch (LinkageError duplicate) {
                return false;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = RacingDefinitions.class.getResourceAsStream("RacingDefinitions$Prize.class").readAllBytes();
        var threads = Executors.newFixedThreadPool(4);
        int roundsWithOneWinner = 0;
        for (int round = 0; round < 200; round++) {
            Shared loader = new Shared();
            int winners = 0;
            for (var result : threads.invokeAll(Collections.<Callable<Boolean>>nCopies(4, () -> loader.wins(bytes)))) {
                if (result.get()) winners++;
            }
            if (winners == 1) roundsWithOneWinner++;
        }
        threads.shutdown();
        System.out.println("rounds with one winner: " + roundsWithOneWinner);
    }
}
