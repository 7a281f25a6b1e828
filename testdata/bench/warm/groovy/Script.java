import groovy.lang.Closure;
import groovy.lang.GroovyShell;
import java.io.File;
import java.util.List;
import java.util.concurrent.Callable;

public class Script implements Callable<Object> {
    final List<Inputs.Order> orders = new Inputs().orders(4000);
    final Closure<?> report;

    Script() throws Exception {
        report = (Closure<?>) new GroovyShell().evaluate(new File("invoices.groovy"));
    }

    public Object call() {
        return report.call(orders);
    }
}
