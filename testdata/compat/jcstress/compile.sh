set -euo pipefail

# The jar also has the runners that an old jcstress generated, which the present one makes anew.
"$JAVA_HOME/bin/jar" --extract --file jars/jcstress-samples-sources.jar org/openjdk/jcstress/samples
rm org/openjdk/jcstress/samples/*_jcstress.java
# jcstress has since renamed this field.
sed --in-place 's/UnsafeHolder\.U\./UnsafeHolder.UNSAFE./' org/openjdk/jcstress/samples/*.java
"$JAVA_HOME/bin/javac" -source 17 -target 17 -nowarn -sourcepath '' -cp 'jars/*' -d classes \
    -processor org.openjdk.jcstress.infra.processors.JCStressTestProcessor org/openjdk/jcstress/samples/*.java
