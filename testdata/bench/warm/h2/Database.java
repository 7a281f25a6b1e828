import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;

public class Database implements Callable<String> {
    final List<Inputs.Order> orders = new Inputs().orders(1000);
    final Connection connection = DriverManager.getConnection("jdbc:h2:mem:");
    int hash;

    Database() throws SQLException {
        execute("create table orders(id bigint primary key, customer int, city varchar, status varchar, note varchar)");
        execute("create table lines(order_id bigint references orders, product varchar, amount int, cents bigint)");
        execute("create index on orders(customer)");
        connection.setAutoCommit(false);
    }

    public String call() throws SQLException {
        hash = 0;
        for (Inputs.Order order : orders) {
            execute("insert into orders values(?, ?, ?, ?, ?)",
                order.id(), order.customer().id(), order.customer().city(), order.status().name(), order.note());
            for (Inputs.Line line : order.lines()) {
                execute("insert into lines values(?, ?, ?, ?)", order.id(), line.product(), line.count(), line.cents());
            }
            connection.commit();
        }
        for (int customer = 0; customer < 200; customer++) {
            execute("update orders set status = 'PAID' where customer = ? and status = 'OPEN'", customer);
            execute("select id, sum(amount * cents) from orders join lines on id = order_id where customer = ?"
                + " group by id order by id", customer);
        }
        execute("select city, count(distinct product) from orders join lines on id = order_id"
            + " where note like '%mon%' group by city order by 2 desc, 1");
        execute("select product, rank() over (order by sum(cents) desc) from lines group by product order by 2, 1");
        execute("delete from lines");
        execute("delete from orders");
        connection.commit();
        return "rows " + hash;
    }

    void execute(String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++) {
                statement.setObject(i + 1, values[i]);
            }
            if (statement.execute()) {
                for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
                    hash = 31 * hash + rows.getString(1).hashCode() + Long.hashCode(rows.getLong(2));
                }
            }
        }
    }
}
