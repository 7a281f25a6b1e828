import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

@EnableAutoConfiguration
public class Metrics {
    static String base;
    static volatile Object sink;

    static InputStream open(String path) throws IOException {
        return URI.create(base + path).toURL().openConnection(Proxy.NO_PROXY).getInputStream();
    }

    static JsonNode get(String path) throws IOException {
        try (InputStream in = open(path)) {
            return new ObjectMapper().readTree(in);
        }
    }

    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(Metrics.class, args)) {
            base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/actuator/";
            // Some of this is promoted, and all of it is collected.
            byte[][] kept = new byte[2000][];
            for (int i = 0; i < 50_000; i++) sink = kept[i % kept.length] = new byte[10_000];
            System.gc();
            // The notifications of collections arrive on another thread.
            Thread.sleep(2000);
            for (JsonNode name : get("metrics").get("names")) {
                if (!name.asText().matches("jvm\\.(gc|memory|threads|classes\\.loaded).*")) continue;
                JsonNode metric = get("metrics/" + name.asText());
                boolean isPositive = metric.at("/measurements/0/value").asDouble() > 0;
                System.out.println(name.asText() + " in " + metric.get("baseUnit") + ", positive: " + isPositive);
            }
            try (InputStream dump = open("heapdump")) {
                System.out.println(new String(dump.readNBytes(18)) + ", has the arrays: " + (dump.readAllBytes().length > 20_000_000));
            }
            sink = kept;
        }
    }
}
