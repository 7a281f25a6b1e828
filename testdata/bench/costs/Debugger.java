import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.Map;

/**
 * Prints an address on loopback, and debugs one VM after another that connects to it, until its own input ends.
 * It hears of threads, as an IDE does, and sets a breakpoint where the harness reports a failure.
 */
public class Debugger {
    public static void main(String[] args) throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
            .filter(it -> it.transport().name().equals("dt_socket")).findAny().orElseThrow();
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        arguments.get("localAddress").setValue("127.0.0.1");
        System.out.println(connector.startListening(arguments));
        new Thread(() -> {
            try { System.in.readAllBytes(); } catch (java.io.IOException e) { }
            System.exit(0);
        }).start();
        while (true) {
            try {
                debug(connector.accept(arguments));
            } catch (VMDisconnectedException e) {
                // The workload is over.
            }
        }
    }

    static void debug(VirtualMachine vm) throws Exception {
        EventRequestManager requests = vm.eventRequestManager();
        ClassPrepareRequest prepared = requests.createClassPrepareRequest();
        prepared.addClassFilter("Harness");
        prepared.enable();
        ThreadStartRequest starts = requests.createThreadStartRequest();
        // The filter for platform threads is newer than JDK 17.
        if (Runtime.version().feature() >= 21) ThreadStartRequest.class.getMethod("addPlatformThreadsOnlyFilter").invoke(starts);
        starts.setSuspendPolicy(EventRequest.SUSPEND_NONE);
        starts.enable();
        while (true) {
            EventSet events = vm.eventQueue().remove();
            if (events.eventIterator().next() instanceof ClassPrepareEvent event) {
                var lines = event.referenceType().methodsByName("main").get(0).allLineLocations();
                requests.createBreakpointRequest(lines.get(lines.size() - 2)).enable();
            }
            events.resume();
        }
    }
}
