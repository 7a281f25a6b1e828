import freemarker.template.Configuration;
import java.io.File;
import java.io.StringWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;

public class Render implements Callable<String> {
    final Configuration configuration = new Configuration(Configuration.VERSION_2_3_34);
    final List<Inputs.Order> orders = new Inputs().orders(5000);

    Render() throws Exception {
        configuration.setDirectoryForTemplateLoading(new File("."));
        configuration.setLocale(Locale.US);
    }

    public String call() throws Exception {
        int length = 0;
        int hash = 0;
        for (int i = 0; i < orders.size(); i += 25) {
            StringWriter html = new StringWriter();
            Map<String, Object> model = Map.of("title", "Orders <from " + i + ">", "orders", orders.subList(i, i + 25));
            configuration.getTemplate("orders.ftlh").process(model, html);
            length += html.getBuffer().length();
            hash = 31 * hash + html.toString().hashCode();
        }
        return length + " characters, " + hash;
    }
}
