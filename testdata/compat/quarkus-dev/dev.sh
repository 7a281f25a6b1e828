set -euo pipefail

ip link set lo up
mkfifo keys
built/apache-maven-*/bin/mvn --batch-mode --offline -Dquarkus.analytics.disabled=true quarkus:dev < keys > maven.log 2>&1 &
exec 3> keys
"$JAVA_HOME/bin/java" -cp built/classes Developer $!
echo q >&3
wait $!
grep --only-matching 'Live reload total time\|BUILD [A-Z]*' maven.log
