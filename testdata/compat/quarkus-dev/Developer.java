import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.event.BreakpointEvent;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;

/** Works with the dev mode that the process of this id has started, on its default ports. */
public class Developer {
    static ProcessHandle maven;

    /** Repeats a request until the answer is as wanted. */
    static String get(String path, Predicate<String> isWanted) throws Exception {
        Object last = null;
        for (int attempt = 0; attempt < 600 && maven.isAlive(); attempt++) {
            try (var body = URI.create("http://localhost:8080/" + path).toURL().openStream()) {
                String answer = new String(body.readAllBytes());
                if (isWanted.test(answer)) return answer;
                last = answer;
            } catch (IOException notYet) {
                last = notYet;
            }
            Thread.sleep(1000);
        }
        throw new IOException("see maven.log; the last answer was " + last);
    }

    static void debug() throws Exception {
        var connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
            .filter(it -> it.name().endsWith("SocketAttach")).findAny().get();
        var arguments = connector.defaultArguments();
        arguments.get("hostname").setValue("localhost");
        arguments.get("port").setValue("5005");
        VirtualMachine vm = connector.attach(arguments);
        for (var type : vm.classesByName("shop.Prices")) {
            if (type.isPrepared()) {
                vm.eventRequestManager().createBreakpointRequest(type.methodsByName("price").get(0).location()).enable();
            }
        }
        var request = new FutureTask<>(() -> get("price/milk", answer -> true));
        new Thread(request).start();
        var stop = (BreakpointEvent) vm.eventQueue().remove().iterator().next();
        System.out.println(stop.location() + " " + stop.thread().frame(0).getArgumentValues());
        vm.dispose();
        System.out.println(request.get());
    }

    public static void main(String[] args) throws Exception {
        maven = ProcessHandle.of(Long.parseLong(args[0])).get();
        System.out.println("the VM of JAVA_HOME: " + get("vm", answer -> true).equals(System.getProperty("java.vm.name")));
        String before = get("price/tea", answer -> true);
        System.out.println(before);
        debug();
        Path source = Path.of("src/main/java/shop/Prices.java");
        Files.writeString(source, Files.readString(source).replace("costs 3", "now costs 4"));
        System.out.println(get("price/tea", answer -> !answer.equals(before)));
        debug();
    }
}
