import org.flywaydb.core.Flyway;

public class Migrate {
    public static void main(String[] args) {
        var flyway = Flyway.configure().dataSource("jdbc:h2:mem:shop", "", "").locations("filesystem:sql").load();
        if (flyway.migrate().migrationsExecuted != 1) throw new AssertionError();
    }
}
