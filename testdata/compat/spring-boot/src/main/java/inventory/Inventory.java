package inventory;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.*;

@SpringBootApplication
@RestController
public class Inventory {
    public record Item(String name, int count) {}

    /** One map for all calls, because Spring generates a subclass that overrides this method. */
    @Bean
    Map<String, Item> stock() {
        return new ConcurrentHashMap<>();
    }

    @PostMapping("/items")
    Item add(@RequestBody Item item) {
        return stock().merge(item.name, item, (old, added) -> new Item(old.name, old.count + added.count));
    }

    @GetMapping("/items/{name}")
    ResponseEntity<Item> find(@PathVariable String name) {
        return ResponseEntity.ofNullable(stock().get(name));
    }

    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(Inventory.class, args)) {
            String items = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/items";
            HttpClient client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
            for (int count = 1; count <= 20; count++) {
                var body = HttpRequest.BodyPublishers.ofString("{\"name\": \"bolt\", \"count\": " + count + "}");
                send(client, HttpRequest.newBuilder(URI.create(items)).header("Content-Type", "application/json").POST(body));
            }
            send(client, HttpRequest.newBuilder(URI.create(items + "/bolt")));
            send(client, HttpRequest.newBuilder(URI.create(items + "/nut")));
        }
    }

    static void send(HttpClient client, HttpRequest.Builder request) throws Exception {
        HttpResponse<String> response = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
        System.out.println(response.statusCode() + " " + response.body());
    }
}
