# Packs the servlet and its libraries, and leaves only Tomcat in jars/.
set -e
mkdir -p war/WEB-INF/{classes,lib} container
cp -r built/classes/shop war/WEB-INF/classes
cp built/classes/Container.class container
mv jars/*.jar war/WEB-INF/lib
mv war/WEB-INF/lib/tomcat-* jars
"$JAVA_HOME/bin/jar" cf0 shop.war -C war .
rm -r war
