set -uo pipefail

jdk=$(dirname "$(readlink -f "$JAVA_HOME/lib/modules")")/..
VERSION=$("$JAVA_HOME/bin/java" --version)
export VERSION
launch() {
    "$jdk/bin/java" "-XXaltjvm=$JAVA_HOME/lib/server" "$@" 2> errors.log
    echo "status $?"
    grep '^Exception\|^Error' errors.log || true
}
launch -cp built/classes Launched return
launch -cp built/classes Launched throw
launch -Xss512k Launched.java exit
launch -cp built/classes Absent
launch -m jdk.jartool/sun.tools.jar.Main --create --file app.jar --main-class Launched -C built/classes .
launch -Xmx32m -jar app.jar signal
