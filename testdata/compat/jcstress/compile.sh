"$JAVA_HOME/bin/javac" --release 17 -cp 'jars/*' -processor org.openjdk.jcstress.infra.processors.JCStressTestProcessor \
    -d classes src/memory/*.java
