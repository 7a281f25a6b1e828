import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;

public class Markdown implements Callable<String> {
    final Parser parser = Parser.builder().extensions(List.of(TablesExtension.create())).build();
    final HtmlRenderer renderer = HtmlRenderer.builder().extensions(List.of(TablesExtension.create())).build();
    final List<String> pages = new ArrayList<>();

    Markdown() {
        Inputs inputs = new Inputs();
        for (int i = 0; i < 200; i++) {
            StringBuilder page = new StringBuilder();
            for (int block = 0; block < 50; block++) {
                page.append(switch (inputs.below(8)) {
                    case 0 -> "## " + inputs.words(4);
                    case 1 -> "- " + inputs.words(8) + "\n  1. `" + inputs.word() + "`\n- " + inputs.words(5);
                    case 2 -> "```java\nif (a < b) " + inputs.words(9) + ";\n```";
                    case 3 -> "| a | b |\n|---|--:|" + ("\n| " + inputs.words(3) + " | " + block + " |").repeat(4);
                    case 4 -> "> " + inputs.words(20) + " &copy; <kbd>" + inputs.word() + "</kbd>";
                    default -> inputs.words(15) + " **" + inputs.words(2) + "** and [" + inputs.words(2) + "](/"
                        + inputs.word() + ").\n" + inputs.words(12) + " _" + inputs.word() + "_ " + inputs.words(9);
                }).append("\n\n");
            }
            pages.add(page.toString());
        }
    }

    public String call() {
        int length = 0;
        int hash = 0;
        for (String page : pages) {
            String html = renderer.render(parser.parse(page));
            length += html.length();
            hash = 31 * hash + html.hashCode();
        }
        return length + " characters, " + hash;
    }
}
