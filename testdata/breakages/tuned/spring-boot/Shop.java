package shop;

import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

@SpringBootApplication
public class Shop {
    record Item(String name, java.time.LocalDate due) {}

    @Bean
    CommandLineRunner print(com.fasterxml.jackson.databind.ObjectMapper mapper) {
        return args -> System.out.println(mapper.writeValueAsString(new Item("bolt", java.time.LocalDate.EPOCH)));
    }

    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args).close();
    }
}
