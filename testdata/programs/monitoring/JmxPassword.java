import java.net.*;
import java.nio.file.*;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.*;
import javax.management.*;
import javax.management.remote.*;

/** A child with the agent's passwords on loopback lets in only who has one, and only as far as the access file says. */
public class JmxPassword {
    static void connect(String port, String password) {
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + port + "/jmxrmi"),
                Map.of(JMXConnector.CREDENTIALS, new String[] {"watcher", password}))) {
            var server = connector.getMBeanServerConnection();
            System.out.println("reads: " + ((Integer) server.getAttribute(new ObjectName("java.lang:type=Threading"), "ThreadCount") > 0));
            server.invoke(new ObjectName("java.lang:type=Memory"), "gc", null, null);
        } catch (Exception e) {
            System.out.println(e.getClass().getName() + ": " + e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 1) {
            connect(args[0], "other");
            connect(args[0], "example");
            return;
        }
        Files.setPosixFilePermissions(Files.writeString(Path.of("passwords"), "watcher example\n"), PosixFilePermissions.fromString("rw-------"));
        Files.writeString(Path.of("access"), "watcher readonly\n");
        int port;
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) { port = socket.getLocalPort(); }
        String p = "-Dcom.sun.management.jmxremote.";
        new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                p + "port=" + port, p + "rmi.port=" + port, p + "host=127.0.0.1", p + "ssl=false", p + "password.file=passwords",
                p + "access.file=access", "-Djava.rmi.server.hostname=127.0.0.1", "-cp", System.getProperty("java.class.path"),
                "JmxPassword", "" + port).inheritIO().start().waitFor();
    }
}
// @stress 20000
