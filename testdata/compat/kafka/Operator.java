import java.lang.management.*;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.*;
import java.util.*;
import javax.management.*;
import javax.management.remote.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.StringSerializer;

public class Operator {
    static Process start(String... args) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> line = new ArrayList<>(List.of(java, "-Xmx512m", "-cp", "jars/*"));
        line.addAll(List.of(args));
        return new ProcessBuilder(line).redirectErrorStream(true).redirectOutput(Path.of("broker.log").toFile()).start();
    }

    static int[] freePorts(int count) throws Exception {
        List<ServerSocket> sockets = new ArrayList<>();
        while (sockets.size() < count) sockets.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        for (ServerSocket socket : sockets) socket.close();
        return sockets.stream().mapToInt(ServerSocket::getLocalPort).toArray();
    }

    static void produce(int port) throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", "127.0.0.1:" + port, "max.block.ms", 240_000);
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (int i = 0; i < 100; i++) producer.send(new ProducerRecord<>("orders", "order " + i)).get();
        }
    }

    static void read(MBeanServerConnection beans) throws Exception {
        var messages = new ObjectName("kafka.server:type=BrokerTopicMetrics,name=MessagesInPerSec,topic=orders");
        System.out.println("messages: " + beans.getAttribute(messages, "Count"));
        var memory = ManagementFactory.getPlatformMXBean(beans, MemoryMXBean.class);
        memory.gc();
        System.out.println("heap is used: " + (memory.getHeapMemoryUsage().getUsed() > 1 << 20));
        System.out.println("has collected: " + ManagementFactory.getPlatformMXBeans(beans, GarbageCollectorMXBean.class)
                .stream().anyMatch(it -> it.getCollectionCount() > 0));
        ThreadInfo[] threads = ManagementFactory.getPlatformMXBean(beans, ThreadMXBean.class).dumpAllThreads(true, true);
        System.out.println("has handlers: " + Arrays.stream(threads).anyMatch(it -> it.getThreadName().contains("request-handler")));
        for (ObjectName name : beans.queryNames(new ObjectName("kafka.*:*"), null)) {
            for (MBeanAttributeInfo attribute : beans.getMBeanInfo(name).getAttributes()) {
                if (attribute.getName().equals("Count")) beans.getAttribute(name, "Count");
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int[] ports = freePorts(3);
        Files.writeString(Path.of("server.properties"), """
                process.roles=broker,controller
                node.id=1
                listeners=PLAINTEXT://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d
                controller.listener.names=CONTROLLER
                controller.quorum.voters=1@127.0.0.1:%2$d
                log.dirs=data
                log.cleaner.enable=false
                """.formatted(ports[0], ports[1]));
        Process format = start("kafka.tools.StorageTool", "format", "-t", "bG9jYWwtdGVzdC1jbHVzdA", "-c", "server.properties");
        if (format.waitFor() != 0) throw new IllegalStateException(Files.readString(Path.of("broker.log")));
        String jmx = "-Dcom.sun.management.jmxremote.";
        Process broker = start(jmx + "host=127.0.0.1", jmx + "port=" + ports[2], jmx + "authenticate=false", jmx + "ssl=false",
                "-Djava.rmi.server.hostname=127.0.0.1", "kafka.Kafka", "server.properties");
        try {
            produce(ports[0]);
            var url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + ports[2] + "/jmxrmi");
            try (JMXConnector connector = JMXConnectorFactory.connect(url)) {
                read(connector.getMBeanServerConnection());
            }
        } finally {
            broker.destroyForcibly().waitFor();
        }
    }
}
