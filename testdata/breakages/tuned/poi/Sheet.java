import java.io.File;
import java.io.FileOutputStream;
import org.apache.poi.ss.usermodel.WorkbookFactory;

public class Sheet {
    public static void main(String[] args) throws Exception {
        var file = new File("out/stock.xlsx");
        try (var book = WorkbookFactory.create(true); var out = new FileOutputStream(file)) {
            var row = book.createSheet().createRow(0);
            row.createCell(0).setCellValue(6);
            row.createCell(1).setCellFormula("A1*7");
            book.write(out);
        }
        try (var book = WorkbookFactory.create(file)) {
            var cell = book.getSheetAt(0).getRow(0).getCell(1);
            System.out.println(book.getCreationHelper().createFormulaEvaluator().evaluate(cell).getNumberValue());
        }
    }
}
