import java.lang.classfile.*;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.instrument.*;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.jar.*;

/** A class of the boot loader is verified once an agent has changed it. */
public class BrokenByAgent implements ClassFileTransformer {
    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!"java/util/Stack".equals(name)) return null;
        var tool = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS);
        return tool.transformClass(tool.parse(bytes), ClassTransform.transformingMethodBodies(
            method -> method.methodName().equalsString("<init>"),
            (code, element) -> (element instanceof ReturnInstruction ? code.iconst_0().athrow() : code.with(element)).nop()));
    }

    public static void premain(String options, Instrumentation tool) throws Exception {
        tool.addTransformer(new BrokenByAgent());
        try {
            System.out.println("linked " + Class.forName("java.util.Stack"));
        } catch (VerifyError refused) {
            System.out.println(refused.getMessage().lines().findFirst().orElseThrow());
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) return;
        var manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", "BrokenByAgent");
        new JarOutputStream(Files.newOutputStream(Path.of("agent.jar")), manifest).close();
        var builder = new ProcessBuilder(ProcessHandle.current().info().command().orElseThrow(), "-javaagent:agent.jar",
            "-cp", System.getProperty("java.class.path"), "BrokenByAgent", "child").inheritIO();
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        System.out.println("exit " + builder.start().waitFor());
    }
}
// @min-jdk 25
// @stress 5000
