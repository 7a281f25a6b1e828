import java.sql.*;
import org.sqlite.Function;

public class Sqlite {
    public static void main(String[] args) throws Exception {
        try (Connection connection = DriverManager.getConnection("jdbc:sqlite:notes.db")) {
            Function.create(connection, "backwards", new Function() {
                @Override
                protected void xFunc() throws SQLException {
                    result(new StringBuilder(value_text(0)).reverse().toString());
                }
            });
            Statement statement = connection.createStatement();
            statement.execute("CREATE TABLE note (id INTEGER PRIMARY KEY, text TEXT, data BLOB)");
            connection.setAutoCommit(false);
            PreparedStatement insert = connection.prepareStatement("INSERT INTO note VALUES (?, ?, ?)");
            for (int id = 0; id < 20_000; id++) {
                insert.setInt(1, id);
                insert.setString(2, "n\u00f6te \ud83d\udcdd " + id % 97);
                insert.setBytes(3, new byte[id % 50]);
                insert.executeUpdate();
            }
            connection.commit();
            ResultSet rows = statement.executeQuery(
                    "SELECT backwards(text) AS back, count(*), sum(length(data)) FROM note GROUP BY back LIMIT 5");
            while (rows.next()) {
                System.out.println(rows.getString(1) + " " + rows.getInt(2) + " " + rows.getLong(3));
            }
            try {
                insert.executeUpdate();
            } catch (SQLException duplicate) {
                System.out.println(duplicate.getMessage());
            }
        }
    }
}
