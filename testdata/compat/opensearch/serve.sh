set -euo pipefail

if grep -qE '^JAVA_VERSION="(17|21)' "$JAVA_HOME/release"; then release=2; else release=3; fi
unzip -q built/opensearch-$release.*.zip
mv opensearch-$release.* node
mkdir node/tmp
cat >> node/config/opensearch.yml <<'END'
network.host: 127.0.0.1
http.port: 0
transport.port: 0
node.portsfile: true
node.name: one
discovery.type: single-node
cluster.routing.allocation.disk.threshold_enabled: false
END

# OpenSearch does not run as root.
as_user=()
if ((EUID == 0)); then
    chown -R nobody node
    as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
fi
XDG_CACHE_HOME=$PWD/node/cache OPENSEARCH_TMPDIR=$PWD/node/tmp "${as_user[@]}" node/bin/opensearch >&2 &
server=$!
trap 'kill -9 "$server"' EXIT
for _ in {1..1200}; do
    grep -qs '\] started$' node/logs/opensearch.log && break
    kill -0 "$server"
    sleep 0.5
done
ss --listening --tcp --udp --numeric --processes | awk "/pid=$server,/ { print \"Listens on\", \$5 }" | sed 's/:[0-9]*$//'

# Sends the method $1 to the path $2, with the body $3 if there is one.
request() {
    curl --silent --show-error --fail-with-body --noproxy '*' --max-time 120 --request "$1" \
        --header 'Content-Type: application/json' ${3:+--data-binary "$3"} "http://$(< node/logs/http.ports)/$2"
    echo
}

request GET '_cluster/health?wait_for_status=green&filter_path=status,number_of_nodes'
request PUT shop '{"settings": {"number_of_replicas": 0},
    "mappings": {"properties": {"name": {"type": "text"}, "aisle": {"type": "keyword"}, "price": {"type": "long"}}}}'
fruits=(apple pear plum fig)
for number in {1..400}; do
    echo "{\"index\": {\"_id\": $number}}"
    echo "{\"name\": \"${fruits[number % 4]} crate $number\", \"aisle\": \"a$((number % 3))\", \"price\": $((number * 37 % 401))}"
done > bulk.json
request POST 'shop/_bulk?refresh=true&filter_path=errors' @bulk.json
request POST 'shop/_forcemerge?max_num_segments=1'
request POST 'shop/_search?filter_path=hits.total,hits.hits._source,aggregations' '{"query": {"match": {"name": "plum"}},
    "size": 3, "sort": ["price"], "aggs": {"aisles": {"terms": {"field": "aisle"}, "aggs": {"sum": {"sum": {"field": "price"}}}}}}'
request GET '_nodes/stats?filter_path=nodes.*.jvm.mem,nodes.*.os,nodes.*.process' | grep -o heap_max_in_bytes

kill "$server"
wait "$server" || echo "Exit status $?"
trap - EXIT
grep -o '\] closed$' node/logs/opensearch.log
