// Native methods as agents leave them: renamed with a prefix, and called by a method of the old name.
import com.sun.tools.attach.VirtualMachine;
import java.io.*;
import java.lang.instrument.*;
import java.util.function.IntSupplier;
import java.util.jar.*;

public class NativePrefixes {
    static volatile Instrumentation tool;

    public static void agentmain(String options, Instrumentation instrumentation) { tool = instrumentation; }

    static int once() { return 10 + a_once(); }
    static native int a_once();

    static int twice() { return 100 + a_twice(); }
    static int a_twice() { return 10 + b_a_twice(); }
    static native int b_a_twice();

    static int registered() { return 10 + b_registered(); }
    static native int b_registered();
    static native int register();

    static native int a_unwrapped();

    static void attempt(String title, IntSupplier call) {
        try { System.out.println(title + ": " + call.getAsInt()); } catch (LinkageError e) { System.out.println(title + ": " + e); }
    }

    public static void main(String[] args) throws Exception {
        System.load(new File(System.getProperty("java.class.path"), "libNativePrefixes.so").getAbsolutePath());
        var manifest = "Manifest-Version: 1.0\nAgent-Class: NativePrefixes\nCan-Retransform-Classes: true\nCan-Set-Native-Method-Prefix: true\n";
        new JarOutputStream(new FileOutputStream("agent.jar"), new Manifest(new ByteArrayInputStream(manifest.getBytes()))).close();
        VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgent("agent.jar");

        attempt("without a prefix", NativePrefixes::once);
        attempt("registering without a prefix", NativePrefixes::register);
        ClassFileTransformer first = new ClassFileTransformer() { }, second = new ClassFileTransformer() { };
        tool.addTransformer(first);
        tool.addTransformer(second, true);
        tool.setNativeMethodPrefix(first, "a_");
        tool.setNativeMethodPrefix(second, "b_");
        attempt("once", NativePrefixes::once);
        attempt("twice", NativePrefixes::twice);
        attempt("registering", NativePrefixes::register);
        attempt("registered", NativePrefixes::registered);
        attempt("without a wrapper", NativePrefixes::a_unwrapped);
    }
}
// @flags -Djdk.attach.allowAttachSelf=true -XX:+EnableDynamicAgentLoading
// @stress 2000
