// What still needs a replaced version of a class keeps working after collections, and reflection shows the newest.
import com.sun.tools.attach.VirtualMachine;
import java.io.*;
import java.lang.annotation.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.jar.*;

public class OldVersions {
    static volatile Instrumentation tool;

    public static void agentmain(String options, Instrumentation instrumentation) { tool = instrumentation; }

    @Inherited @Retention(RetentionPolicy.RUNTIME) @interface Tag { String value(); }
    @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Use { long value(); }
    @Retention(RetentionPolicy.RUNTIME) @interface Rich { Tag[] tags(); TimeUnit unit(); Class<?> type(); double real(); float small(); int whole(); }

    @Tag("one") static class Model1<A> {
        @Tag("field one") @Use(1) Object field;
        @Tag("method one") <B> Object marked(@Tag("parameter one") @Use(11) Object first) throws IOException { return "one"; }
        static String during(Runnable pause) { pause.run(); return "body one"; }
        static Throwable thrown() { return new Throwable(); }
        static StackWalker.StackFrame frame() { return StackWalker.getInstance().walk(it -> it.findFirst()).get(); }
    }

    @Tag("two") static class Model2<X extends Number> {
        @Rich(tags = {@Tag("a"), @Tag("b")}, unit = TimeUnit.DAYS, type = int[].class, real = 0.5, small = 1.5f, whole = 70000) @Use(2) Object field;
        static StackWalker.StackFrame frame() { return StackWalker.getInstance().walk(it -> it.findFirst()).get(); }
        static Throwable thrown() { return new Throwable(); }
        static String during(Runnable pause) { pause.run(); return "body two"; }
        @Tag("method two") <Y> Object marked(@Tag("parameter two") @Use(22) Object second) throws TimeoutException { return "two"; }
    }

    static class Heir extends Model1<String> { }

    @interface Default1 { String value() default "default one"; }
    @interface Default2 { String value() default "default two"; }
    record Record1(@Tag("component one") int part) { }
    record Record2(@Tag("component two") int part) { }

    /** Gives `target` the class file of `model`, with each "two" replaced. */
    static void redefine(Class<?> target, Class<?> model, String two) {
        try {
            String file = new String(OldVersions.class.getResourceAsStream(model.getName() + ".class").readAllBytes(), StandardCharsets.ISO_8859_1);
            file = file.replace(model.getSimpleName(), target.getSimpleName()).replace("two", two);
            tool.redefineClasses(new ClassDefinition(target, file.getBytes(StandardCharsets.ISO_8859_1)));
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    /** Leaves the present version unused, and gives later ones the chance to take its place. */
    static void churn() {
        for (int round = 0; round < 3; round++) {
            redefine(Model1.class, Model2.class, "n0" + round);
            System.gc();
        }
    }

    static void describe() throws Exception {
        Field field = Model1.class.getDeclaredField("field");
        Method method = Model1.class.getDeclaredMethod("marked", Object.class);
        System.out.println(Model1.class.getAnnotation(Tag.class).value() + ", inherited " + Heir.class.getAnnotation(Tag.class).value());
        Rich rich = field.getAnnotation(Rich.class);
        System.out.println(rich == null ? field.getAnnotation(Tag.class).value()
            : List.of(rich.tags()[1].value(), rich.unit(), rich.type(), rich.real(), rich.small(), rich.whole()));
        System.out.println(method.toGenericString() + " " + method.getAnnotation(Tag.class).value());
        Parameter parameter = method.getParameters()[0];
        System.out.println(parameter.getName() + " " + parameter.getAnnotation(Tag.class).value() + " "
            + parameter.getAnnotatedType().getAnnotation(Use.class).value() + " " + field.getAnnotatedType().getAnnotation(Use.class).value());
    }

    public static void main(String[] args) throws Throwable {
        var manifest = "Manifest-Version: 1.0\nAgent-Class: OldVersions\nCan-Redefine-Classes: true\n";
        new JarOutputStream(new FileOutputStream("agent.jar"), new Manifest(new ByteArrayInputStream(manifest.getBytes()))).close();
        VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgent("agent.jar");

        describe();
        redefine(Model1.class, Model2.class, "two");
        describe();
        redefine(Default1.class, Default2.class, "two");
        System.out.println(Default1.class.getMethod("value").getDefaultValue());
        redefine(Record1.class, Record2.class, "two");
        System.out.println(Record1.class.getMethod("part").getAnnotation(Tag.class).value());

        System.out.println("-- a method whose annotations have not been read yet, and a handle");
        redefine(Model1.class, Model2.class, "old");
        Method method = Model1.class.getDeclaredMethod("marked", Object.class);
        MethodHandle handle = MethodHandles.lookup().unreflect(method);
        System.out.println(handle.invoke(new Heir(), null));
        churn();
        System.out.println(method.getAnnotation(Tag.class).value() + " " + method.invoke(new Heir(), "") + " " + handle.invoke(new Heir(), null));

        System.out.println("-- frames");
        redefine(Model1.class, Model2.class, "run");
        System.out.println(Model1.during(OldVersions::churn));
        redefine(Model1.class, Model2.class, "wai");
        var parked = new Semaphore(0);
        var resumed = new Semaphore(0);
        var task = new FutureTask<>(() -> Model1.during(() -> { parked.release(); resumed.acquireUninterruptibly(); }));
        Thread thread = Runtime.version().feature() < 21 ? new Thread(task) : (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        if (thread.getState() == Thread.State.NEW) thread.start();
        parked.acquire();
        while (thread.getState() != Thread.State.WAITING) Thread.yield();
        churn();
        resumed.release();
        System.out.println(task.get());

        System.out.println("-- traces");
        redefine(Model1.class, Model1.class, "two");
        Throwable thrown = Model1.thrown();
        churn();
        System.out.println(thrown.getStackTrace()[0].getMethodName());
        redefine(Model1.class, Model1.class, "two");
        StackWalker.StackFrame frame = Model1.frame();
        churn();
        System.out.println(frame.getMethodName() + " " + frame.toStackTraceElement().getMethodName());
    }
}
// @flags -Djdk.attach.allowAttachSelf=true -XX:+EnableDynamicAgentLoading
// @javac -parameters
// @stress 2000
