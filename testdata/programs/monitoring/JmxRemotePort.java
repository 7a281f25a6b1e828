import java.net.*;
import java.nio.file.Path;
import javax.management.ObjectName;
import javax.management.remote.*;

/** Starts a child with the usual JMX properties, on loopback, and has it connect to itself. */
public class JmxRemotePort {
    public static void main(String[] args) throws Exception {
        if (args.length == 1) {
            var url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + args[0] + "/jmxrmi");
            try (JMXConnector c = JMXConnectorFactory.connect(url)) {
                System.out.println("connected: " + c.getMBeanServerConnection().isRegistered(new ObjectName("java.lang:type=Memory")));
            } catch (java.io.IOException e) {
                System.out.println("nothing listens");
            }
            return;
        }
        int port;
        try (var s = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) { port = s.getLocalPort(); }
        String p = "-Dcom.sun.management.jmxremote.";
        new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                p + "port=" + port, p + "rmi.port=" + port, p + "host=127.0.0.1", p + "authenticate=false", p + "ssl=false",
                "-Djava.rmi.server.hostname=127.0.0.1", "-cp", System.getProperty("java.class.path"),
                "JmxRemotePort", "" + port).inheritIO().start().waitFor();
    }
}
// @stress 20000
