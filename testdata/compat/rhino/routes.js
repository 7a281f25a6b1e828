var seed = 1;
const random = limit => (seed = seed * 16807 % 2147483647) % limit;

function Graph(size) {
    this.edges = Array.from({length: size}, () => []);
}
Graph.prototype.distancesFrom = function (start) {
    var distances = new Map([[start, 0]]), open = [start];
    while (open.length) {
        var node = open.shift();
        for (var edge of this.edges[node]) {
            var distance = distances.get(node) + edge.length;
            if (!distances.has(edge.to) || distance < distances.get(edge.to)) {
                distances.set(edge.to, distance);
                open.push(edge.to);
            }
        }
    }
    return distances;
};

var graph = new Graph(300);
for (var i = 0; i < 1500; i++) graph.edges[random(300)].push({to: random(300), length: 1 + random(50)});
var text = JSON.stringify(Array.from(graph.distancesFrom(0)).sort((a, b) => b[1] - a[1] || a[0] - b[0]));
print(text.length, JSON.parse(text).slice(0, 5).join(" "), text.match(/\[\d+,\d\]/g));

function* squares() { for (var n = 1; ; n++) yield n * n; }
var list = new java.util.ArrayList(), generator = squares();
while (list.size() < 6) list.add(`${generator.next().value}`);
list.sort(new java.util.Comparator({compare: (a, b) => String(a).localeCompare(b)}));
print(list, (Math.PI * 1e10).toFixed(3), 2n ** 100n);
try { null.field; } catch (error) { print(error.name); }
