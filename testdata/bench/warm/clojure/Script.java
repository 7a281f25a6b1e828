import clojure.java.api.Clojure;
import clojure.lang.IFn;
import java.util.concurrent.Callable;

public class Script implements Callable<Object> {
    final IFn summarize = (IFn) Clojure.var("clojure.core", "load-file").invoke("events.clj");
    final String log = new Inputs().log(12_000);

    public Object call() {
        return summarize.invoke(log);
    }
}
