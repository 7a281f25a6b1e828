set -euo pipefail

"$JAVA_HOME/bin/java" -XX:StartFlightRecording:filename=run.jfr -cp built/classes Hot > /dev/null
for view in hot-methods allocation-by-class; do
    "$JAVA_HOME/bin/jfr" view "$view" run.jfr | awk 'is_first { print $1 } { is_first = /^---/ }'
done
