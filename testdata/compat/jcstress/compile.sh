set -euo pipefail

# The jar also has the runners that an old jcstress generated, which the present one makes anew.
"$JAVA_HOME/bin/jar" --extract --file jars/jcstress-samples-sources.jar org/openjdk/jcstress/samples
rm org/openjdk/jcstress/samples/*_jcstress.java
"$JAVA_HOME/bin/javac" -source 17 -target 17 -nowarn -cp 'jars/*' -d classes \
    -processor org.openjdk.jcstress.infra.processors.JCStressTestProcessor org/openjdk/jcstress/samples/*.java
