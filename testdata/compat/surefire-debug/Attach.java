import com.sun.jdi.*;
import com.sun.jdi.event.*;
import java.io.*;

/** Attaches to the VM that is about to listen on a port, and stops it in the code under test. */
public class Attach {
    static VirtualMachine attach(String port) throws Exception {
        var connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
            .filter(it -> it.name().endsWith("SocketAttach")).findAny().get();
        var arguments = connector.defaultArguments();
        arguments.get("hostname").setValue("localhost");
        arguments.get("port").setValue(port);
        for (int attempt = 0; ; attempt++) {
            try {
                return connector.attach(arguments);
            } catch (IOException notYet) {
                if (attempt == 300) throw notYet;
                Thread.sleep(500);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        VirtualMachine vm = attach(args[0]);
        System.out.println("the VM of JAVA_HOME: " + vm.name().equals(System.getProperty("java.vm.name")));
        var requests = vm.eventRequestManager();
        var prepared = requests.createClassPrepareRequest();
        prepared.addClassFilter("roman.Numerals");
        prepared.enable();
        while (true) {
            EventSet events = vm.eventQueue().remove();
            for (Event event : events) {
                if (event instanceof ClassPrepareEvent it) {
                    requests.createBreakpointRequest(it.referenceType().methodsByName("of").get(0).location()).enable();
                } else if (event instanceof BreakpointEvent it) {
                    System.out.println(it.location() + " " + it.thread().frame(0).getArgumentValues());
                    vm.dispose();
                    return;
                }
            }
            events.resume();
        }
    }
}
