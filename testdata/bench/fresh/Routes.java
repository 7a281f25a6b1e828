import java.util.*;

/** Pointer chasing and iterators: breadth-first searches and a union-find over a graph of objects. */
public class Routes {
    static final int ROUNDS = 75 * Integer.getInteger("scale", 1);

    static class Town {
        final List<Town> roads = new LinkedList<>();
        Town leader = this;
        int visit, distance;

        Town find() { return leader == this ? this : (leader = leader.find()); }
    }

    public static void main(String[] args) {
        Town[] towns = new Town[20_000];
        Arrays.setAll(towns, i -> new Town());
        SplittableRandom random = new SplittableRandom(3);
        for (Town town : towns) for (int i = 0; i < 4; i++) town.roads.add(towns[random.nextInt(towns.length)]);
        long checksum = 0;
        for (int round = 1; round <= ROUNDS; round++) {
            for (Town town : towns) town.leader = town;
            Deque<Town> queue = new ArrayDeque<>(List.of(towns[round]));
            while (!queue.isEmpty()) {
                Town town = queue.poll();
                for (Town next : town.roads) {
                    if (next.visit == round) continue;
                    next.visit = round;
                    next.distance = town.distance + 1;
                    if (next.distance % 3 != 0) next.find().leader = town.find();
                    queue.add(next);
                }
            }
            for (Town town : towns) checksum += town.find() == town ? town.distance : 0;
        }
        System.out.println(checksum);
    }
}
