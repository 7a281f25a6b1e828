import java.lang.reflect.Field;
import java.util.List;

/** Without compact strings, each way of making a string gives a wide one, and they are all equal. */
public class WideStrings {
    record Point(int x) {}

    public static void main(String[] args) throws Exception {
        Field value = String.class.getDeclaredField("value");
        value.setAccessible(true);
        int number = 12 + args.length;
        List<String> all = List.of("12", Integer.toString(number), Long.toString(number), "" + number, number / 10 + "2",
                new StringBuilder().append(1).append('2').toString(), "a12".substring(1), new String(new byte[] {'1', '2'}),
                new Point(number).toString().replaceAll("\\D", ""), System.getProperty("twelve"), String.format("%d", number));
        for (String text : all) {
            System.out.println(((byte[]) value.get(text)).length + " " + text.equals("12") + " " + (text.intern() == "12") + " " + text.hashCode());
        }
        System.out.println(Class.forName("WideStrings$Point").getDeclaredMethod("x").getName() == "x");
        System.out.println(new Point(number).toString().equals("Point[x=12]"));
    }
}
// @flags -XX:-CompactStrings --add-opens java.base/java.lang=ALL-UNNAMED -Dtwelve=12
