import java.lang.management.ManagementFactory;
import java.nio.file.*;
import javax.management.ObjectName;
import jdk.jfr.consumer.RecordingFile;

/** A recording that a flag starts, and that diagnostic commands list, dump and stop. */
public class RecorderCommands {
    static String command(String name, String... args) throws Exception {
        var bean = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String[] signature = {String[].class.getName()};
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(bean, name, new Object[] {args}, signature);
    }

    static boolean hasCollection(String file) throws Exception {
        return RecordingFile.readAllEvents(Path.of(file)).stream()
                .anyMatch(it -> it.getEventType().getName().equals("jdk.GarbageCollection"));
    }

    public static void main(String[] args) throws Exception {
        System.out.print(command("jfrCheck"));
        System.gc();
        command("jfrDump", "name=first", "filename=dump.jfr");
        command("jfrStop", "name=first", "filename=stop.jfr");
        System.out.println(hasCollection("dump.jfr") + " " + hasCollection("stop.jfr"));
        System.out.println(command("jfrCheck").lines().findFirst().get());
        System.out.println(command("jfrConfigure").lines().filter(it -> it.startsWith("Stack depth")).toList());
    }
}
// @flags -XX:StartFlightRecording:name=first,maxsize=10M -XX:FlightRecorderOptions:stackdepth=99 -Xlog:jfr+startup=off
// @stress 200000
