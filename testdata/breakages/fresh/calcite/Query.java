import java.sql.DriverManager;

public class Query {
    public static void main(String[] args) throws Exception {
        Class.forName("org.apache.calcite.jdbc.Driver");
        try (var connection = DriverManager.getConnection("jdbc:calcite:")) {
            var rows = connection.createStatement().executeQuery("select sum(n) from (values 1, 2, 3) as t(n)");
            rows.next();
            System.out.println(rows.getInt(1));
        }
    }
}
