import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jruby.embed.ScriptingContainer;

public class Script implements Callable<String> {
    final ScriptingContainer ruby = new ScriptingContainer();
    final String log = new Inputs().log(8000);
    final Object report;

    Script() throws Exception {
        report = ruby.runScriptlet(Files.readString(Path.of("report.rb")));
    }

    public String call() {
        return ruby.callMethod(report, "summarize", log, String.class);
    }
}
