import com.sun.tools.attach.VirtualMachine;
import java.lang.management.ManagementFactory;
import java.util.*;

/** Starts another VM with an agent for the tool interface, which then also attaches. */
public class NativeAgent {
    static final String CLASSES = System.getProperty("java.class.path");
    static final String LIBRARY = CLASSES + "/libNativeAgent.so";

    static class Word { static String get() { return "cold"; } }

    static native void tag(Object object, long tag);

    static native void inspect();

    static Object kept = new Object();

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.out.println(Word.get());
            tag(kept, 1);
            tag(new int[3], 20);
            inspect();
            VirtualMachine self = VirtualMachine.attach("" + ProcessHandle.current().pid());
            self.loadAgentPath(LIBRARY, "late");
            self.detach();
            return;
        }
        var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-agentpath:" + LIBRARY + "=a=b", "-Djdk.attach.allowAttachSelf", "-XX:+EnableDynamicAgentLoading"));
        command.addAll(List.of("-cp", CLASSES, "NativeAgent", "child"));
        System.out.println("status " + new ProcessBuilder(command).inheritIO().start().waitFor());
    }
}
// @stress 2000
