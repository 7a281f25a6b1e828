/** A volatile store in a new object is ordered like any other once another thread can have the object (JLS §17.4.4). */
public class PublishedVolatile {
    static final int ROUNDS = 2_000_000;
    static final Round[] rounds = new Round[ROUNDS];
    static final int[] makerSaw = new int[ROUNDS], finderSaw = new int[ROUNDS];

    static class Node {
        volatile int flag;
    }

    static class Round {
        // Gives each round a cache line of its own, so that a store is slow enough to be overtaken.
        long a, b, c, d, e, f, g, h;
        volatile Node node;
        volatile int flag;
    }

    static int make(Round round) {
        Node node = new Node();
        round.node = node;
        node.flag = 1;
        return round.flag;
    }

    static int find(Round round) {
        Node node;
        while ((node = round.node) == null) {}
        round.flag = 1;
        return node.flag;
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < ROUNDS; i++) rounds[i] = new Round();
        Thread finder = new Thread(() -> {
            for (int i = 0; i < ROUNDS; i++) finderSaw[i] = find(rounds[i]);
        });
        finder.start();
        for (int i = 0; i < ROUNDS; i++) makerSaw[i] = make(rounds[i]);
        finder.join();
        int missed = 0;
        for (int i = 0; i < ROUNDS; i++) if (makerSaw[i] + finderSaw[i] == 0) missed++;
        System.out.println("rounds in which neither thread saw the other: " + missed);
    }
}
// @stress 200000
// @flags -Xmx512m
