import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.hibernate.cfg.Configuration;

public class Store {
    @Entity(name = "Item")
    public static class Item {
        @Id String name = "bolt";
    }

    public static void main(String[] args) {
        var settings = new Configuration().addAnnotatedClass(Item.class)
            .setProperty("hibernate.connection.driver_class", "org.h2.Driver")
            .setProperty("hibernate.connection.url", "jdbc:h2:mem:shop")
            .setProperty("hibernate.hbm2ddl.auto", "create");
        try (var factory = settings.buildSessionFactory()) {
            factory.inTransaction(session -> session.persist(new Item()));
            factory.inSession(session ->
                System.out.println(session.createQuery("select name from Item", String.class).getSingleResult()));
        }
    }
}
