package shop;

import jakarta.persistence.*;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.*;

@SpringBootApplication
public class Shop {
    static final int PRODUCTS = 1000;
    static final int CATEGORIES = 50;

    /** Takes a file to write the port to. Serves until that file is gone. */
    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(Shop.class)) {
            context.getBean(Products.class).saveAll(IntStream.range(0, PRODUCTS).mapToObj(Product::new).toList());
            Path port = Path.of(args[0]);
            String number = context.getEnvironment().getProperty("local.server.port");
            Files.move(Files.writeString(Path.of(port + ".new"), number), port);
            while (Files.exists(port)) {
                Thread.sleep(200);
            }
        }
    }
}

@Entity
@Table(indexes = @Index(columnList = "category"))
class Product {
    @Id Integer id;
    String name;
    String category;
    int price;

    Product() {}

    Product(int id) {
        this.id = id;
        name = "Product " + id;
        category = "c" + id % Shop.CATEGORIES;
        price = 100 + id * 37 % 900;
    }

    Api.Offer offer() {
        return new Api.Offer(id, name, category, price);
    }
}

@Entity
class Purchase {
    @Id Integer id;
    @OneToMany(mappedBy = "purchase", cascade = CascadeType.ALL) @OrderBy("id") List<Item> items = new ArrayList<>();

    Api.Receipt receipt() {
        var lines = items.stream().map(item -> new Api.Line(item.product.id, item.amount)).toList();
        return new Api.Receipt(lines, items.stream().mapToInt(item -> item.product.price * item.amount).sum());
    }
}

@Entity
class Item {
    @Id @GeneratedValue(strategy = GenerationType.IDENTITY) Long id;
    @ManyToOne Purchase purchase;
    @ManyToOne Product product;
    int amount;
}

interface Products extends JpaRepository<Product, Integer> {
    List<Product> findByCategoryOrderById(String category, Pageable page);
}

interface Purchases extends JpaRepository<Purchase, Integer> {}

@RestController
@Transactional
class Api {
    record Offer(int id, String name, String category, int price) {}

    record Line(int product, int count) {}

    record Order(List<Line> lines) {}

    record Receipt(List<Line> lines, int total) {}

    private final Products products;
    private final Purchases purchases;

    Api(Products products, Purchases purchases) {
        this.products = products;
        this.purchases = purchases;
    }

    @GetMapping("/products/{id}")
    public Offer product(@PathVariable int id) {
        return products.findById(id).orElseThrow().offer();
    }

    @GetMapping("/products")
    public List<Offer> page(@RequestParam String category, @RequestParam int size) {
        return products.findByCategoryOrderById(category, PageRequest.ofSize(size))
            .stream().map(Product::offer).toList();
    }

    @PutMapping("/orders/{id}")
    public Receipt place(@PathVariable int id, @RequestBody Order order) {
        Purchase purchase = new Purchase();
        purchase.id = id;
        for (Line line : order.lines()) {
            Item item = new Item();
            item.purchase = purchase;
            item.product = products.findById(line.product()).orElseThrow();
            item.amount = line.count();
            purchase.items.add(item);
        }
        return purchases.save(purchase).receipt();
    }

    @GetMapping("/orders/{id}")
    public Receipt order(@PathVariable int id) {
        return purchases.findById(id).orElseThrow().receipt();
    }

    @DeleteMapping("/orders/{id}")
    public Receipt cancel(@PathVariable int id) {
        Purchase purchase = purchases.findById(id).orElseThrow();
        Receipt receipt = purchase.receipt();
        purchases.delete(purchase);
        return receipt;
    }
}
