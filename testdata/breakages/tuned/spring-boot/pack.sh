# Packs a fat jar as Spring Boot's plugin does.
set -e
mkdir -p fat/BOOT-INF/lib
cp -r built/classes fat/BOOT-INF/classes
ln jars/*.jar fat/BOOT-INF/lib
rm fat/BOOT-INF/lib/spring-boot-loader.jar
(cd fat && "$JAVA_HOME/bin/jar" xf ../jars/spring-boot-loader.jar org META-INF/services)
printf 'Main-Class: org.springframework.boot.loader.launch.JarLauncher\nStart-Class: shop.Shop\n' > manifest.txt
"$JAVA_HOME/bin/jar" cf0m shop.jar manifest.txt -C fat .
rm -r fat jars
