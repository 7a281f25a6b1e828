set -euo pipefail

VERSION=$("$JAVA_HOME/bin/java" --version)
export VERSION
mkdir -p .java/.userPrefs
"$JAVA_HOME/bin/jshell" -J-Djava.util.prefs.userRoot=. - < session.jsh 2>&1 | grep -v '^NOTE: Picked up'
