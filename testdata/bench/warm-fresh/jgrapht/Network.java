import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jgrapht.Graph;
import org.jgrapht.Graphs;
import org.jgrapht.alg.connectivity.KosarajuStrongConnectivityInspector;
import org.jgrapht.alg.scoring.PageRank;
import org.jgrapht.alg.shortestpath.DijkstraShortestPath;
import org.jgrapht.alg.spanning.KruskalMinimumSpanningTree;
import org.jgrapht.graph.AsUndirectedGraph;
import org.jgrapht.graph.DefaultDirectedWeightedGraph;
import org.jgrapht.graph.DefaultWeightedEdge;

public class Network implements Callable<String> {
    record Link(String from, String to, int cost) {}

    final List<Link> links = new ArrayList<>();

    Network() {
        Inputs inputs = new Inputs();
        for (int i = 0; i < 12_000; i++) {
            int to = i % 2 == 0 ? inputs.skewed(2500) : inputs.below(2500);
            links.add(new Link("host" + inputs.below(2500), "host" + to, 1 + inputs.below(100)));
        }
    }

    public String call() {
        Graph<String, DefaultWeightedEdge> graph = new DefaultDirectedWeightedGraph<>(DefaultWeightedEdge.class);
        for (Link link : links) {
            Graphs.addEdgeWithVertices(graph, link.from(), link.to(), link.cost());
        }
        DijkstraShortestPath<String, DefaultWeightedEdge> routes = new DijkstraShortestPath<>(graph);
        long cost = 0;
        for (int i = 0; i < 20; i++) {
            var route = routes.getPath(links.get(i).from(), links.get(100 + i).to());
            cost += route == null ? 0 : (long) route.getWeight();
        }
        int components = new KosarajuStrongConnectivityInspector<>(graph).stronglyConnectedSets().size();
        long rank = Math.round(1e6 * new PageRank<>(graph).getVertexScore("host0"));
        double tree = new KruskalMinimumSpanningTree<>(new AsUndirectedGraph<>(graph)).getSpanningTree().getWeight();
        return cost + " for the routes, " + components + " components, rank " + rank + ", tree " + tree;
    }
}
