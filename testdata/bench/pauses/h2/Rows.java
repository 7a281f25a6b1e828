import java.sql.*;
import java.util.SplittableRandom;

public class Rows implements Load.Service {
    static final int ROW_BYTES = 4300;

    PreparedStatement select, update;
    int count;

    public int rate() {
        return 8;
    }

    public void fill(long bytes, SplittableRandom random) throws SQLException {
        Connection connection = DriverManager.getConnection("jdbc:h2:mem:documents");
        connection.createStatement().execute("create table document(id int primary key, title varchar, body varchar)");
        PreparedStatement insert = connection.prepareStatement("insert into document(title, body, id) values(?, ?, ?)");
        for (count = 0; count < bytes / ROW_BYTES; count++) write(insert, count, random);
        select = connection.prepareStatement("select title, length(body) from document where id = ?");
        update = connection.prepareStatement("update document set title = ?, body = ? where id = ?");
    }

    static void write(PreparedStatement statement, int id, SplittableRandom random) throws SQLException {
        statement.setString(1, Load.text(random, 10, 80));
        statement.setString(2, Load.text(random, 500, 7500));
        statement.setInt(3, id);
        statement.executeUpdate();
    }

    public long serve(SplittableRandom random) throws SQLException {
        write(update, random.nextInt(count), random);
        select.setInt(1, random.nextInt(count));
        try (ResultSet row = select.executeQuery()) {
            row.next();
            return row.getString(1).length() + row.getLong(2);
        }
    }
}
