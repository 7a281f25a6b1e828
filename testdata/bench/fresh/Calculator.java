import java.util.*;

/** A recursive-descent parser, and a tree of records that is evaluated against a map. */
public class Calculator {
    static final int ROUNDS = 100_000 * Integer.getInteger("scale", 1);

    sealed interface Expression { }
    record Literal(long value) implements Expression { }
    record Variable(String name) implements Expression { }
    record Operation(char operator, Expression left, Expression right) implements Expression { }

    private final String text;
    private int position;

    Calculator(String text) { this.text = text; }

    private boolean accept(char wanted) {
        if (position == text.length() || text.charAt(position) != wanted) return false;
        position++;
        return true;
    }

    Expression sum() {
        Expression result = product();
        while (accept('+') || accept('-')) result = new Operation(text.charAt(position - 1), result, product());
        return result;
    }

    Expression product() {
        Expression result = atom();
        while (accept('*')) result = new Operation('*', result, atom());
        return result;
    }

    Expression atom() {
        if (accept('(')) {
            Expression inner = sum();
            accept(')');
            return inner;
        }
        int start = position;
        while (position < text.length() && Character.isLetterOrDigit(text.charAt(position))) position++;
        String word = text.substring(start, position);
        return Character.isDigit(word.charAt(0)) ? new Literal(Long.parseLong(word)) : new Variable(word);
    }

    static long evaluate(Expression expression, Map<String, Long> variables) {
        if (expression instanceof Literal literal) return literal.value();
        if (expression instanceof Variable variable) return variables.getOrDefault(variable.name(), 0L);
        Operation operation = (Operation) expression;
        long left = evaluate(operation.left(), variables), right = evaluate(operation.right(), variables);
        return switch (operation.operator()) { case '+' -> left + right; case '-' -> left - right; default -> left * right; };
    }

    public static void main(String[] args) {
        Map<String, Long> variables = new HashMap<>(Map.of("width", 3L, "height", 4L));
        for (int round = 0; round < ROUNDS; round++) {
            Expression expression = new Calculator("(width+" + round + ")*(height-2*total)+17*(width-(height+total))").sum();
            for (int i = 0; i < 8; i++) variables.put("total", evaluate(expression, variables) % 1_000_003);
        }
        System.out.println(variables.get("total"));
    }
}
