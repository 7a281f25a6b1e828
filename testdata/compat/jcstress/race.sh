set -euo pipefail

# One configuration for each test: by default jcstress tries each of HotSpot's compilers on each actor.
"$JAVA_HOME/bin/java" -cp 'built/classes:jars/*' org.openjdk.jcstress.Main -c 2 -f 1 -fsm 1 -iters 1 -time 200 -sc false \
    -jvmArgs -Xmx256m -v > log
sed -n '/RUN RESULTS/,$p' log | grep --only-matching --extended-regexp '\[[A-Z ]+\] [a-z.]+\.samples\.[A-Za-z0-9_.]+' | sort --unique
