import com.sun.tools.attach.*;
import java.io.*;
import java.lang.instrument.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.jar.*;

/** Starts other VMs through `java.home`, with agents. */
public class StartingAgents {
    static final String CLASSES = System.getProperty("java.class.path");

    public static class Agent implements ClassFileTransformer {
        static Instrumentation tool;
        static String options;
        final String from, to;

        Agent(String from, String to) {
            this.from = from;
            this.to = to;
        }

        public static void premain(String options, Instrumentation tool) {
            if (options.equals("throw")) throw new IllegalStateException();
            Agent.tool = tool;
            tool.addTransformer(new Agent(options.substring(0, 4), options.substring(5)), tool.isRetransformClassesSupported());
        }

        public static void agentmain(String options) {
            if ("throw".equals(options)) throw new IllegalStateException();
            System.setProperty("agentmain", "with '" + options + "'");
        }

        public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
            if (name.endsWith("$OnBootPath")) throw new IllegalStateException("changes nothing");
            if (!name.endsWith("$Word")) return null;
            return new String(bytes, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
        }
    }

    static class Word { static String get() { return "cold"; } }
    public static class OnBootPath { }
    public static class AddedLater { }

    public static class Transformed {
        public static void main(String[] args) throws Exception {
            Instrumentation tool = Agent.tool;
            System.out.println(Word.get() + " " + OnBootPath.class.getClassLoader() + " " + tool.isRedefineClassesSupported());
            System.out.println("resource on the boot path: " + (ClassLoader.getPlatformClassLoader().getResource("StartingAgents$OnBootPath.class") != null));
            tool.appendToBootstrapClassLoaderSearch(new JarFile("later.jar"));
            tool.appendToSystemClassLoaderSearch(new JarFile("resource.jar"));
            System.out.println(AddedLater.class.getClassLoader() + " " + (ClassLoader.getSystemResource("StartingAgents$Word.class.copy") != null));
            List<Class<?>> all = List.of(tool.getAllLoadedClasses()), initiated = List.of(tool.getInitiatedClasses(Word.class.getClassLoader()));
            System.out.println(all.containsAll(List.of(Word.class, String[].class)) + " " + all.contains(int.class) + " " + initiated.contains(Word.class));
            System.out.println(tool.getObjectSize(new long[101]) - tool.getObjectSize(new long[1]));
        }
    }

    public static class Waiting {
        public static void main(String[] args) throws IOException {
            System.out.println(System.getProperty("agentmain") + " on the same VM: " + System.getProperty("java.vm.name").equals(args[0]));
            System.in.read();
        }
    }

    static void jar(String file, String attributes, String... entries) throws IOException {
        var manifest = new Manifest(new ByteArrayInputStream(("Manifest-Version: 1.0\n" + attributes).getBytes()));
        try (var jar = new JarOutputStream(new FileOutputStream(file), manifest)) {
            for (String entry : entries) {
                jar.putNextEntry(new JarEntry("StartingAgents$" + entry));
                jar.write(Files.readAllBytes(Path.of(CLASSES, "StartingAgents$" + entry.replace(".copy", ""))));
            }
        }
    }

    static Process java(String line) throws IOException {
        var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-Xshare:off", "-cp", CLASSES));
        command.addAll(List.of(line.split(" ")));
        command.add(System.getProperty("java.vm.name"));
        return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    }

    static void show(Process child) throws Exception {
        child.getOutputStream().close();
        String output = new String(child.getInputStream().readAllBytes());
        System.out.print(child.waitFor() == 0 ? output : "failed\n");
    }

    static void attach(String flag, String... agents) throws Exception {
        Process child = java(flag + " StartingAgents$Waiting");
        child.inputReader().readLine();
        var vm = VirtualMachine.attach("" + child.pid());
        for (String agent : agents) {
            try {
                vm.loadAgent(agent);
            } catch (AgentLoadException | AgentInitializationException e) {
                System.out.print(e.getClass().getSimpleName() + " ");
            }
            System.out.println(vm.getSystemProperties().getProperty("agentmain"));
        }
        show(child);
        System.out.println("socket is left: " + Files.exists(Path.of("/tmp/.java_pid" + child.pid())));
    }

    public static void main(String[] args) throws Exception {
        String agent = "Premain-Class: StartingAgents$Agent\nAgent-Class: StartingAgents$Agent\n";
        jar("plain.jar", agent + "Boot-Class-Path: on%20boot.jar\n");
        jar("again.jar", agent + "Can-Retransform-Classes: true\n");
        jar("on boot.jar", "", "OnBootPath.class");
        jar("later.jar", "", "AddedLater.class");
        jar("resource.jar", "", "Word.class.copy");
        jar("app.jar", "Main-Class: StartingAgents$Waiting\nLauncher-Agent-Class: StartingAgents$Agent\n", "Waiting.class", "Agent.class");

        // An agent that can retransform comes after those that cannot.
        show(java("-javaagent:again.jar=word>warm -javaagent:plain.jar=cold>cord -javaagent:plain.jar=cord>word StartingAgents$Transformed"));
        show(java("-jar app.jar"));
        jar("broken.jar", "Main-Class: StartingAgents$Waiting\nLauncher-Agent-Class: Absent\n", "Waiting.class");
        Process broken = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-jar", "broken.jar").redirectErrorStream(true).start();
        System.out.println("names the cause: " + new String(broken.getInputStream().readAllBytes()).contains("ClassNotFoundException: Absent"));
        for (String bad : List.of("missing.jar", "later.jar", "plain.jar=throw")) {
            show(java("-XX:-CreateCoredumpOnCrash -javaagent:" + bad + " StartingAgents$Waiting"));
        }
        attach("-XX:+EnableDynamicAgentLoading", "missing.jar", "later.jar", "again.jar=throw", "again.jar", "again.jar=a=b");
        attach("-XX:-EnableDynamicAgentLoading", "again.jar");

        Process closed = java("-XX:+DisableAttachMechanism StartingAgents$Waiting");
        closed.inputReader().readLine();
        System.setProperty("sun.tools.attach.attachTimeout", "300");
        try {
            VirtualMachine.attach("" + closed.pid());
        } catch (AttachNotSupportedException e) {
            System.out.println("cannot attach");
        }
        closed.destroy();
    }
}
// @stress 2000
