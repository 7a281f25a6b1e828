set -euo pipefail

# These are Surefire's own options for `-Dmaven.surefire.debug`, but for a free port in place of 5005, and a time limit.
port=$("$JAVA_HOME/bin/java" -cp built/classes FreePort)
agent=-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=localhost:$port,timeout=120000
mvn --batch-mode --offline test "-Dmaven.surefire.debug=$agent" > maven.log &
"$JAVA_HOME/bin/java" -cp built/classes Attach "$port"
wait $!
grep BUILD maven.log
