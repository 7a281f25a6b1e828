import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.mozilla.javascript.Context;
import org.mozilla.javascript.Function;
import org.mozilla.javascript.Scriptable;

public class Script implements Callable<String> {
    final Context context = Context.enter();
    final Scriptable scope = context.initStandardObjects();
    final String log = new Inputs().log(6000);

    Script() throws Exception {
        context.evaluateString(scope, Files.readString(Path.of("visits.js")), "visits.js", 1, null);
    }

    public String call() {
        Function summarize = (Function) scope.get("summarize", scope);
        return Context.toString(summarize.call(context, scope, scope, new Object[] {log}));
    }
}
