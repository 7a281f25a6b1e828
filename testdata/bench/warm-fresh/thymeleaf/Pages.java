import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.thymeleaf.TemplateEngine;
import org.thymeleaf.context.Context;
import org.thymeleaf.templateresolver.StringTemplateResolver;

public class Pages implements Callable<String> {
    static final String TEMPLATE = """
        <!DOCTYPE html>
        <html><head><title th:text="|Orders, page ${page}|">Orders</title></head><body>
        <section th:each="order, status : ${orders}" th:object="${order}" th:classappend="${status.odd} ? 'odd'">
          <h2><a th:href="@{customers/{id}(id=*{customer.id},city=*{customer.city})}">[[*{customer.name}]]</a></h2>
          <span th:if="*{customer.member}" class="badge">Member</span>
          <div th:switch="*{status.name()}">
            <p th:case="'OPEN'">Awaiting payment</p>
            <p th:case="*" th:text="${#strings.toLowerCase(order.status)}">done</p>
          </div>
          <p th:unless="${#strings.isEmpty(order.note)}" th:text="${#strings.abbreviate(order.note, 40)}">note</p>
          <table><tr th:each="line : *{lines}" th:with="cents=${line.count * line.cents}">
            <td th:text="${#strings.capitalize(line.product)}">product</td><td th:text="${line.count}">1</td>
            <td th:text="${#numbers.formatDecimal(cents / 100.0, 1, 'COMMA', 2, 'POINT')}">0.00</td>
          </tr></table>
        </section>
        </body></html>
        """;

    final List<Inputs.Order> orders = new Inputs().orders(400);
    final TemplateEngine engine = new TemplateEngine();

    Pages() {
        StringTemplateResolver resolver = new StringTemplateResolver();
        resolver.setCacheable(true);
        engine.setTemplateResolver(resolver);
    }

    public String call() {
        int length = 0, hash = 0;
        for (int page = 0; page < orders.size() / 20; page++) {
            Map<String, Object> model = Map.of("page", page + 1, "orders", orders.subList(20 * page, 20 * page + 20));
            String html = engine.process(TEMPLATE, new Context(Locale.US, model));
            length += html.length();
            hash = 31 * hash + html.hashCode();
        }
        return length + " characters, " + hash;
    }
}
