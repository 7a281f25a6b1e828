<project name="greeter" default="all">
  <target name="compile">
    <copy todir="filtered">
      <fileset dir="src"/>
      <filterset><filter token="VERSION" value="1.2"/></filterset>
    </copy>
    <javac srcdir="filtered" destdir="out" release="17" includeantruntime="false"/>
  </target>
  <target name="pack" depends="compile">
    <jar destfile="out/greeter.jar" basedir="out" includes="*.class" modificationtime="1600000000000">
      <manifest>
        <attribute name="Main-Class" value="Greeter"/>
        <attribute name="Created-By" value="any VM"/>
      </manifest>
    </jar>
    <checksum file="out/greeter.jar" algorithm="SHA-256"/>
  </target>
  <target name="all" depends="pack">
    <java classname="Greeter" classpath="out/greeter.jar" output="out/inside.txt" failonerror="true">
      <arg line="Ada Bo"/>
    </java>
    <java jar="out/greeter.jar" fork="true" output="out/forked.txt" failonerror="true"><arg value="Cy"/></java>
    <xslt in="build.xml" style="report.xsl" out="out/report.txt"/>
  </target>
</project>
