import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Callable;

public class Store implements Callable<String> {
    static final List<String> REPORTS = List.of(
        "select city, sum(amount * price) from orders join items on id = order_id group by city order by city",
        "select product, count(*) n from items where product like '%er%' group by product order by n desc, 1 limit 20",
        "select id, city from orders where exists (select * from items where order_id = id and amount > 9) order by 1");

    final List<Inputs.Order> orders = new Inputs().orders(2000);
    final Connection connection = DriverManager.getConnection("jdbc:hsqldb:mem:store", "SA", "");

    Store() throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("create table orders (id bigint primary key, city varchar(40), status varchar(10))");
            statement.execute("create table items (order_id bigint references orders, product varchar(40),"
                + " amount int, price decimal(10, 2))");
            statement.execute("create index by_product on items (product)");
        }
        connection.setAutoCommit(false);
    }

    public String call() throws SQLException {
        int rows = 0, hash = 0;
        try (PreparedStatement addOrder = connection.prepareStatement("insert into orders values (?, ?, ?)");
            PreparedStatement addItem = connection.prepareStatement("insert into items values (?, ?, ?, ?)");
            Statement statement = connection.createStatement()) {
            for (Inputs.Order order : orders) {
                execute(addOrder, order.id(), order.customer().city(), order.status().name());
                for (Inputs.Line line : order.lines()) {
                    execute(addItem, order.id(), line.product(), line.count(), BigDecimal.valueOf(line.cents(), 2));
                }
            }
            rows += statement.executeUpdate("update orders set status = 'SHIPPED' where status = 'PAID'");
            for (String report : REPORTS) {
                try (ResultSet result = statement.executeQuery(report)) {
                    for (; result.next(); rows++) {
                        hash = 31 * hash + (result.getString(1) + result.getString(2)).hashCode();
                    }
                }
            }
        }
        connection.rollback();
        return rows + " rows, " + hash;
    }

    static void execute(PreparedStatement statement, Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        statement.executeUpdate();
    }
}
