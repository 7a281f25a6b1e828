import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.safety.Cleaner;
import org.jsoup.safety.Safelist;

public class Scrape implements Callable<String> {
    final List<String> pages = new ArrayList<>();

    Scrape() {
        Inputs inputs = new Inputs();
        for (int i = 0; i < 12; i++) {
            StringBuilder page = new StringBuilder("<!doctype html><title>" + inputs.words(5) + "</title>");
            for (Inputs.Order order : inputs.orders(50)) {
                page.append("<div class='order " + order.status() + "'><h2><a href=/customers/" + order.customer().id()
                    + ">" + order.customer().name() + "</a></h2><p onclick='show()'>" + order.note() + " &amp; <b>"
                    + inputs.words(6) + "<i>&euro;</b></i><script>seen(" + order.id() + ")</script><table>");
                order.lines().forEach(line -> page.append("<tr><td>" + line.product() + "<td class=n>" + line.cents()));
                page.append("</table></div>\n");
            }
            pages.add(page.toString());
        }
    }

    public String call() {
        long cents = 0;
        int hash = 0;
        for (String page : pages) {
            Document document = Jsoup.parse(page, "https://shop.example/");
            cents += document.select("div.PAID tr > td.n").stream().mapToLong(it -> Long.parseLong(it.text())).sum();
            hash = 31 * hash + document.select("h2 a[href^=/customers]").eachAttr("abs:href").hashCode();
            hash = 31 * hash + new Cleaner(Safelist.relaxed()).clean(document).body().html().hashCode();
        }
        return cents + " cents, " + hash;
    }
}
