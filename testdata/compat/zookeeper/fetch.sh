# Maven Central has ZooKeeper's jars but not its scripts, so these come from Debian's package, which is not installed.
set -euo pipefail
apt-get download zookeeper
dpkg-deb --extract zookeeper_*.deb package
