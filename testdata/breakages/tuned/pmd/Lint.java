import java.nio.file.Path;
import net.sourceforge.pmd.PMDConfiguration;
import net.sourceforge.pmd.PmdAnalysis;

public class Lint {
    public static void main(String[] args) {
        var configuration = new PMDConfiguration();
        configuration.addInputPath(Path.of("src"));
        configuration.addRuleSet("category/java/bestpractices.xml/SystemPrintln");
        configuration.setReportFormat("text");
        configuration.setThreads(0);
        try (var analysis = PmdAnalysis.create(configuration)) {
            System.exit(analysis.performAnalysisAndCollectReport().getViolations().size() == 1 ? 0 : 1);
        }
    }
}
