import java.util.*;

/** Text and maps: writes a tree of values as JSON, and parses it again. */
public class Json {
    static final int ROUNDS = 150 * Integer.getInteger("scale", 1);

    final String text;
    int position;

    Json(String text) { this.text = text; }

    Object value() {
        char first = text.charAt(position);
        if (first == '"') return string();
        if (first == '[') {
            List<Object> items = new ArrayList<>();
            while (text.charAt(position++) != ']') items.add(value());
            return items;
        }
        if (first == '{') {
            Map<String, Object> members = new LinkedHashMap<>();
            while (text.charAt(position++) != '}') {
                String key = string();
                position++;
                members.put(key, value());
            }
            return members;
        }
        int start = position;
        while (Character.isLetterOrDigit(text.charAt(position))) position++;
        String word = text.substring(start, position);
        return switch (word) {
            case "true" -> true;
            case "false" -> false;
            default -> Long.parseLong(word);
        };
    }

    String string() {
        StringBuilder result = new StringBuilder();
        for (char c = text.charAt(++position); c != '"'; c = text.charAt(++position)) {
            result.append(c == '\\' ? text.charAt(++position) : c);
        }
        position++;
        return result.toString();
    }

    static void write(Object value, StringBuilder out) {
        if (value instanceof Map<?, ?> members) {
            char separator = '{';
            for (Map.Entry<?, ?> member : members.entrySet()) {
                write(member.getKey(), out.append(separator));
                write(member.getValue(), out.append(':'));
                separator = ',';
            }
            out.append('}');
        } else if (value instanceof List<?> items) {
            for (int i = 0; i < items.size(); i++) write(items.get(i), out.append(i == 0 ? '[' : ','));
            out.append(']');
        } else if (value instanceof String string) {
            out.append('"').append(string.replace("\"", "\\\"")).append('"');
        } else {
            out.append(value);
        }
    }

    public static void main(String[] args) {
        List<Object> people = new ArrayList<>();
        for (long i = 0; i < 500; i++) {
            Map<String, Object> address = new TreeMap<>(Map.of("street", i + " \"Old\" Road", "code", i * 7919));
            people.add(new TreeMap<>(Map.of("name", "person" + i, "active", i % 3 == 0, "scores", List.of(i, i * i, 7L), "address", address)));
        }
        Object tree = people;
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            StringBuilder out = new StringBuilder();
            write(tree, out);
            tree = new Json(out.toString()).value();
            checksum = checksum * 31 + tree.hashCode();
        }
        System.out.println(checksum);
    }
}
