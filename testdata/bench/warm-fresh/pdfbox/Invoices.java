import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.pdfbox.Loader;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.pdmodel.PDPage;
import org.apache.pdfbox.pdmodel.PDPageContentStream;
import org.apache.pdfbox.pdmodel.font.PDFont;
import org.apache.pdfbox.pdmodel.font.PDType0Font;
import org.apache.pdfbox.text.PDFTextStripper;

public class Invoices implements Callable<String> {
    // The jar has this font, so the machine's own fonts play no part.
    static final String FONT = "/org/apache/pdfbox/resources/ttf/LiberationSans-Regular.ttf";

    final List<Inputs.Order> orders = new Inputs().orders(150);

    public String call() throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (PDDocument document = new PDDocument(); InputStream ttf = PDDocument.class.getResourceAsStream(FONT)) {
            PDFont font = PDType0Font.load(document, ttf);
            for (Inputs.Order order : orders) {
                PDPage page = new PDPage();
                document.addPage(page);
                try (PDPageContentStream content = new PDPageContentStream(document, page)) {
                    write(content, font, order);
                }
            }
            document.save(file);
        }
        try (PDDocument document = Loader.loadPDF(file.toByteArray())) {
            PDFTextStripper stripper = new PDFTextStripper();
            stripper.setSortByPosition(true);
            String text = stripper.getText(document);
            return document.getNumberOfPages() + " pages, " + text.length() + " characters, " + text.hashCode();
        }
    }

    static void write(PDPageContentStream content, PDFont font, Inputs.Order order) throws IOException {
        content.beginText();
        content.setFont(font, 11);
        content.setLeading(16);
        content.newLineAtOffset(60, 720);
        content.showText("Invoice " + order.id() + " for " + order.customer().name() + ", " + order.customer().city());
        for (Inputs.Line line : order.lines()) {
            content.newLine();
            content.showText(line.count() + " of " + line.product() + " at " + line.cents() + " cents");
        }
        content.newLine();
        content.showText("Total " + order.total() + ". " + order.note());
        content.endText();
    }
}
