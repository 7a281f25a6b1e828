set -euo pipefail

mkdir bin libexec conf
cp built/package/usr/share/zookeeper/bin/{zkServer,zkCli}.sh bin
# The scripts take an installation's settings from this file. The JMX agent would listen on every interface.
cat > libexec/zkEnv.sh <<'END'
JAVA=$JAVA_HOME/bin/java
CLASSPATH=$PWD/jars/*
ZOOCFGDIR=$PWD/conf
ZOOCFG=$ZOOCFGDIR/zoo.cfg
ZOO_LOG_DIR=$PWD/logs
JMXDISABLE=true
END
port=$("$JAVA_HOME/bin/java" -cp built/classes FreePort)
cat > conf/zoo.cfg <<END
dataDir=$PWD/data
clientPortAddress=127.0.0.1
clientPort=$port
admin.enableServer=false
END

is_running() { ps -o stat= -p "$server" | grep -qv Z; }

start() {
    bin/zkServer.sh start
    server=$(< data/zookeeper_server.pid)
    trap 'kill -9 "$server"' EXIT
    for _ in {1..100}; do
        bin/zkServer.sh status > status && break
        is_running || { cat logs/*.out >&2; exit 1; }
        sleep 0.5
    done
    grep Mode status
    ss --listening --tcp --udp --numeric --processes | awk "/pid=$server,/ { print \"Listens on\", \$5 }" | sed "s/:$port$//"
}

stop() {
    bin/zkServer.sh stop
    for _ in {1..100}; do
        is_running || break
        sleep 0.2
    done
    if is_running; then exit 1; fi
    trap - EXIT
}

# Runs the commands on standard input, and prints the answers that match $1.
client() { bin/zkCli.sh -server "127.0.0.1:$port" 2>&1 | grep --extended-regexp "$1"; }

start
client ^Created <<'END'
create /shop open
create -s /shop/order- apples
create -s /shop/order- pears
set /shop closed
quit
END
stop

start
client '^(closed|pears|\[order)' <<'END'
get /shop
ls /shop
get /shop/order-0000000001
quit
END
stop
