import java.io.File;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.concurrent.Callable;
import javax.xml.transform.stream.StreamSource;
import net.sf.saxon.s9api.Processor;
import net.sf.saxon.s9api.XsltExecutable;

public class Transform implements Callable<String> {
    final Processor processor = new Processor(false);
    final XsltExecutable stylesheet = processor.newXsltCompiler().compile(new StreamSource(new File("report.xsl")));
    final String document;

    Transform() throws Exception {
        StringBuilder xml = new StringBuilder("<orders>");
        for (Inputs.Order order : new Inputs().orders(2000)) {
            xml.append("<order id='%d' status='%s'><customer city='%s'>%s</customer><note>%s</note>".formatted(
                order.id(), order.status(), order.customer().city(), order.customer().name(), order.note()));
            for (Inputs.Line line : order.lines()) {
                xml.append("<line count='%d' cents='%d'>%s</line>"
                    .formatted(line.count(), line.cents(), line.product()));
            }
            xml.append("</order>\n");
        }
        document = xml + "</orders>";
    }

    public String call() throws Exception {
        StringWriter html = new StringWriter();
        stylesheet.load30().transform(new StreamSource(new StringReader(document)), processor.newSerializer(html));
        return html.getBuffer().length() + " characters, " + html.toString().hashCode();
    }
}
