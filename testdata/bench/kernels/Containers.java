import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;

/** The collections library, with boxing: searches and shortest paths in a random graph. */
public class Containers {
    static final int ROUNDS = 55 * Integer.getInteger("scale", 1);
    static final int NODES = 2000;

    record Edge(int target, int length) implements Comparable<Edge> {
        @Override
        public int compareTo(Edge other) {
            return Integer.compare(length, other.length);
        }
    }

    static int countReachable(Map<Integer, List<Edge>> graph, int start) {
        Set<Integer> seen = new HashSet<>(List.of(start));
        Deque<Integer> queue = new ArrayDeque<>(seen);
        while (!queue.isEmpty()) {
            for (Edge edge : graph.get(queue.poll())) {
                if (seen.add(edge.target())) {
                    queue.add(edge.target());
                }
            }
        }
        return seen.size();
    }

    static Map<Integer, Integer> distances(Map<Integer, List<Edge>> graph, int start) {
        Map<Integer, Integer> settled = new HashMap<>();
        PriorityQueue<Edge> frontier = new PriorityQueue<>();
        frontier.add(new Edge(start, 0));
        while (!frontier.isEmpty()) {
            Edge nearest = frontier.poll();
            if (settled.putIfAbsent(nearest.target(), nearest.length()) == null) {
                for (Edge edge : graph.get(nearest.target())) {
                    if (!settled.containsKey(edge.target())) {
                        frontier.add(new Edge(edge.target(), nearest.length() + edge.length()));
                    }
                }
            }
        }
        return settled;
    }

    public static void main(String[] args) {
        Random random = new Random(4);
        Map<Integer, List<Edge>> graph = new HashMap<>();
        for (int node = 0; node < NODES; node++) {
            List<Edge> edges = new ArrayList<>();
            for (int i = 0; i < 4; i++) {
                edges.add(new Edge(random.nextInt(NODES), 1 + random.nextInt(100)));
            }
            graph.put(node, edges);
        }
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            TreeMap<Integer, Integer> histogram = new TreeMap<>();
            for (int distance : distances(graph, round).values()) {
                histogram.put(distance, histogram.getOrDefault(distance, 0) + 1);
            }
            for (Map.Entry<Integer, Integer> entry : histogram.entrySet()) {
                checksum = checksum * 31 + entry.getKey() * entry.getValue();
            }
            checksum += countReachable(graph, round);
        }
        System.out.println(checksum);
    }
}
