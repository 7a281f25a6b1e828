import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

/** A JDI client that looks at threads which run or wait meanwhile, and at frames whose class it has edited. */
public class DebuggingRaces {
    static class Late { static void work() { } }

    static class Box { int value; }

    static class Edited {
        static Object field1;

        static String text(int number) { return "cold " + number; }

        static void method1() { }
    }

    public static class Target {
        static final Object LOCK = new Object();
        static volatile long rounds;
        static volatile boolean done;

        static void scene() { }

        static int locked(int number) {
            Box box = new Box();
            box.value = number;
            synchronized (LOCK) { rounds++; }
            return box.value;
        }

        static void whileRunning(Runnable round, boolean isVirtual, long warmUp, Runnable then) throws Exception {
            rounds = 0;
            done = false;
            Runnable body = () -> { while (!done) round.run(); };
            Thread thread = new Thread(body);
            if (isVirtual) thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
            else thread.start();
            worker = thread;
            while (rounds < warmUp) Thread.sleep(5);
            then.run();
            done = true;
            thread.join();
        }

        static volatile Thread worker;

        public static void main(String[] args) throws Exception {
            scene();
            Thread other = new Thread(() -> { LockSupport.parkNanos(30_000_000); Late.work(); });
            other.start();
            Late.work();
            other.join();
            whileRunning(() -> locked(7), false, 300_000, () -> {
                synchronized (LOCK) {
                    while (worker.getState() != Thread.State.BLOCKED) Thread.yield();
                    scene();
                }
            });
            whileRunning(() -> { LockSupport.parkNanos(1); rounds++; }, Runtime.version().feature() >= 21, 10_000, Target::scene);
            new Edited();
            scene();
            Edited.text(1);
            Edited.method1();
        }
    }

    static VirtualMachine vm;
    static EventRequestManager requests;
    static ClassType target;

    static EventSet next() throws Exception { return vm.eventQueue().remove(); }

    static ThreadReference runTo(ReferenceType type, String method) throws Exception {
        EventRequest request = requests.createBreakpointRequest(type.methodsByName(method).get(0).location());
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        request.enable();
        vm.resume();
        ThreadReference thread = ((BreakpointEvent) next().eventIterator().next()).thread();
        requests.deleteEventRequest(request);
        return thread;
    }

    static ClassType awaitClass(String name) throws Exception {
        ClassPrepareRequest request = requests.createClassPrepareRequest();
        request.addClassFilter(name);
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        request.enable();
        vm.resume();
        return (ClassType) ((ClassPrepareEvent) next().eventIterator().next()).referenceType();
    }

    static Value field(String name) { return target.getValue(target.fieldByName(name)); }

    static void setsBreakpointSlowly() throws Exception {
        runTo(target, "scene");
        ClassType late = awaitClass("DebuggingRaces$Late");
        Thread.sleep(200);
        EventRequest request = requests.createBreakpointRequest(late.methodsByName("work").get(0).location());
        request.setSuspendPolicy(EventRequest.SUSPEND_NONE);
        request.enable();
        EventRequest scene = requests.createBreakpointRequest(target.methodsByName("scene").get(0).location());
        scene.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        scene.enable();
        vm.resume();
        int hits = 0;
        while (next().eventIterator().next().request() == request) hits++;
        requests.deleteAllBreakpoints();
        System.out.println("both threads hit the breakpoint: " + (hits == 2));
    }

    static void readsBlockedFrame() throws Exception {
        ThreadReference worker = (ThreadReference) field("worker");
        worker.suspend();
        StackFrame frame = worker.frame(0);
        ObjectReference box = (ObjectReference) frame.getValue(frame.visibleVariableByName("box"));
        System.out.println("blocked with " + box.getValue(box.referenceType().fieldByName("value")));
        worker.resume();
    }

    static void suspendsParkingThread() throws Exception {
        runTo(target, "scene");
        ThreadReference worker = (ThreadReference) field("worker");
        int moved = 0;
        for (int attempt = 0; attempt < 10; attempt++) {
            worker.suspend();
            Value before = field("rounds");
            Thread.sleep(10);
            moved += field("rounds").equals(before) ? 0 : 1;
            worker.resume();
        }
        System.out.println("moved while suspended: " + moved);
    }

    static void edit(ReferenceType type, String... replacements) throws Exception {
        byte[] old = DebuggingRaces.class.getResourceAsStream("DebuggingRaces$Edited.class").readAllBytes();
        String text = new String(old, StandardCharsets.ISO_8859_1);
        for (int index = 0; index < replacements.length; index += 2) text = text.replace(replacements[index], replacements[index + 1]);
        vm.redefineClasses(Map.of(type, text.getBytes(StandardCharsets.ISO_8859_1)));
    }

    static void editsRunningMethods() throws Exception {
        runTo(target, "scene");
        ClassType edited = (ClassType) vm.classesByName("DebuggingRaces$Edited").get(0);
        ThreadReference main = runTo(edited, "text");
        edit(edited, "cold", "warm");
        System.out.println("a new text makes the frame obsolete: " + main.frame(0).location().method().isObsolete());
        // HotSpot refuses the rest.
        if (!vm.name().startsWith("ijen")) return;
        runTo(edited, "method1");
        edit(edited, "method1", "method2", "field1", "field2");
        if (!main.frame(0).location().method().isObsolete()) throw new AssertionError("a removed method is not obsolete");
        ArrayType type = (ArrayType) vm.classesByName("java.lang.String[]").get(0);
        ArrayReference array = type.newInstance(3);
        edited.setValue(edited.fieldByName("field2"), array);
        if (!array.referringObjects(0).contains(edited.classObject())) throw new AssertionError("an added static field is not followed");
    }

    public static void main(String[] args) throws Exception {
        LaunchingConnector connector = Bootstrap.virtualMachineManager().defaultConnector();
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        String flags = String.join(" ", ManagementFactory.getRuntimeMXBean().getInputArguments());
        arguments.get("options").setValue(flags + " -cp \"" + System.getProperty("java.class.path") + "\"");
        arguments.get("main").setValue("DebuggingRaces$Target");
        vm = connector.launch(arguments);
        try {
            requests = vm.eventRequestManager();
            next();
            target = awaitClass("DebuggingRaces$Target");
            setsBreakpointSlowly();
            readsBlockedFrame();
            suspendsParkingThread();
            editsRunningMethods();
            vm.resume();
            System.out.println("status " + vm.process().waitFor());
        } finally {
            vm.process().toHandle().destroyForcibly();
            vm.process().getErrorStream().transferTo(System.err);
        }
    }
}
// @javac -g
// @stress 5000
