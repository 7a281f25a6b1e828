import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.Collectors;

/** A JDI client that debugs another VM of the same kind, which runs with this one's flags. */
public class Debugging {
    static class Word { static String get() { return "cold"; } }

    public static class Target {
        static int counter;
        static volatile boolean done;
        static volatile long rounds;
        static final Object LOCK = new Object();
        String name = "first";

        /** The debugger stops here before each scene. */
        static void scene() { }

        static int add(int left, long right, String text) {
            int sum = left + (int) right;
            double half = sum / 2.0;
            counter++;
            return sum + text.length() + (int) half;
        }

        String greet(String whom) { return name + " greets " + whom; }

        static int fail(int[] numbers) { return numbers[2]; }

        static int leaf(int value) {
            int doubled = value * 2;
            return doubled + 1;
        }

        static int middle(int value) {
            int[] box = { value };
            int unused = value + 7;
            return leaf(value) + box[0];
        }

        static void spin() {
            int bonus = 0;
            while (!done) {
                middle((int) rounds & 0xff);
                rounds++;
            }
            System.out.println("bonus " + bonus);
        }

        static void parks(CountDownLatch latch) {
            int before = 1;
            synchronized (LOCK) { counter = 0; }
            try { latch.await(); } catch (InterruptedException e) { }
            System.out.println("before " + before);
        }

        public static void main(String[] args) throws Exception {
            scene();
            System.out.println("stepped " + add(1, 2, "abc"));
            scene();
            System.out.println("popped " + add(3, 4, "") + " " + counter);
            System.out.println("forced " + add(5, 6, ""));
            Target target = new Target();
            scene();
            target.name = "second";
            System.out.println(target.greet("you"));
            scene();
            try {
                fail(new int[1]);
            } catch (ArrayIndexOutOfBoundsException e) {
                System.out.println("caught");
            }
            Word.get();
            scene();
            System.out.println(Word.get());

            Thread spinner = new Thread(Target::spin, "spinner");
            spinner.start();
            while (rounds < 300_000) Thread.sleep(5);
            scene();
            spinner.join();

            var latch = new CountDownLatch(1);
            Runnable body = () -> parks(latch);
            scene();
            Thread parked = Runtime.version().feature() < 21 ? new Thread(body)
                : (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
            if (parked.getState() == Thread.State.NEW) parked.start();
            while (parked.getState() != Thread.State.WAITING) Thread.sleep(5);
            scene();
            latch.countDown();
            parked.join();
        }
    }

    static VirtualMachine vm;
    static EventRequestManager requests;
    static ClassType target;
    static ThreadReference main;

    /** Resumes the target until the next event of this request, which is then deleted. */
    static <T extends Event> T await(EventRequest request, Class<T> kind) throws Exception {
        request.enable();
        T event = next(kind);
        requests.deleteEventRequest(request);
        return event;
    }

    static <T extends Event> T next(Class<T> kind) throws Exception {
        vm.resume();
        Event event = vm.eventQueue().remove().eventIterator().next();
        if (!kind.isInstance(event)) throw new AssertionError(event + " instead of " + kind);
        return kind.cast(event);
    }

    static Method method(String name) { return target.methodsByName(name).get(0); }

    static ThreadReference runTo(String method, int line) throws Exception {
        return await(requests.createBreakpointRequest(method(method).allLineLocations().get(line)), BreakpointEvent.class).thread();
    }

    static void scene(String title) throws Exception {
        runTo("scene", 0);
        System.out.println("== " + title);
    }

    static void step(ThreadReference thread, int depth) throws Exception {
        await(requests.createStepRequest(thread, StepRequest.STEP_LINE, depth), StepEvent.class);
        show(thread.frame(0));
    }

    static String text(Value value) {
        if (value instanceof ArrayReference array) return array.getValues().toString();
        return value instanceof ObjectReference && !(value instanceof StringReference) ? "a " + value.type().name() : "" + value;
    }

    static String place(Location location) { return location.method().name() + ":" + location.lineNumber(); }

    static void show(StackFrame frame) throws Exception {
        System.out.println(place(frame.location()) + frame.visibleVariables().stream()
            .map(it -> " " + it.name() + "=" + text(frame.getValue(it))).collect(Collectors.joining()));
    }

    static void set(StackFrame frame, String name, Value value) throws Exception {
        frame.setValue(frame.visibleVariableByName(name), value);
    }

    static int number(StackFrame frame, String name) throws Exception {
        return ((IntegerValue) frame.getValue(frame.visibleVariableByName(name))).value();
    }

    static void steps() throws Exception {
        scene("steps and variables");
        show(runTo("add", 0).frame(0));
        step(main, StepRequest.STEP_OVER);
        set(main.frame(0), "sum", vm.mirrorOf(100));
        set(main.frame(0), "text", vm.mirrorOf("longer"));
        step(main, StepRequest.STEP_OVER);
        step(main, StepRequest.STEP_OUT);
    }

    static void endsFrames() throws Exception {
        scene("popping and returning early");
        runTo("add", 3);
        main.popFrames(main.frame(0));
        show(main.frame(0));
        step(main, StepRequest.STEP_INTO);
        MethodExitRequest exits = requests.createMethodExitRequest();
        exits.addClassFilter(target);
        System.out.println("returns " + await(exits, MethodExitEvent.class).returnValue());
        runTo("add", 1);
        main.forceEarlyReturn(vm.mirrorOf(-1));
    }

    static void watches() throws Exception {
        scene("watches and calls");
        Field name = target.fieldByName("name");
        var write = await(requests.createModificationWatchpointRequest(name), ModificationWatchpointEvent.class);
        System.out.println(place(write.location()) + " " + write.valueCurrent() + " becomes " + write.valueToBe());
        System.out.println(write.object().invokeMethod(main, method("greet"), List.of(vm.mirrorOf("the debugger")), 0));
        var read = await(requests.createAccessWatchpointRequest(name), AccessWatchpointEvent.class);
        System.out.println(place(read.location()) + " reads " + read.valueCurrent() + " of " + target.instances(0).size());
    }

    static void exceptions() throws Exception {
        scene("exceptions");
        ExceptionRequest request = requests.createExceptionRequest(null, true, true);
        request.addClassFilter(target);
        var event = await(request, ExceptionEvent.class);
        System.out.println(text(event.exception()) + " from " + place(event.location()) + " to " + place(event.catchLocation()));
        step(main, StepRequest.STEP_OVER);
    }

    static void swaps() throws Exception {
        scene("hot swap");
        byte[] old = Debugging.class.getResourceAsStream("Debugging$Word.class").readAllBytes();
        byte[] edited = new String(old, StandardCharsets.ISO_8859_1).replace("cold", "warm").getBytes(StandardCharsets.ISO_8859_1);
        ReferenceType word = vm.classesByName("Debugging$Word").get(0);
        vm.redefineClasses(Map.of(word, edited));
        await(requests.createBreakpointRequest(word.methodsByName("get").get(0).location()), BreakpointEvent.class);
        show(main.frame(0));
    }

    static void hotCode() throws Exception {
        scene("compiled code");
        ThreadReference spinner = vm.allThreads().stream().filter(it -> it.name().equals("spinner")).findAny().get();
        runTo("leaf", 1);
        System.out.println(spinner.frames(0, 3).stream().map(it -> place(it.location())).toList());
        int value = number(spinner.frame(0), "value");
        System.out.println((number(spinner.frame(0), "doubled") - 2 * value) + " " + (number(spinner.frame(1), "unused") - value));
        set(spinner.frame(2), "bonus", vm.mirrorOf(9));
        target.setValue(target.fieldByName("done"), vm.mirrorOf(true));
    }

    static void parkedThreads() throws Exception {
        scene("a parked thread, virtual where there are such");
        ThreadReference thread = runTo("parks", 1);
        await(requests.createModificationWatchpointRequest(target.fieldByName("counter")), ModificationWatchpointEvent.class);
        System.out.println(thread.referenceType().name() + " holds " + thread.ownedMonitors().stream().map(Debugging::text).toList());
        step(thread, StepRequest.STEP_OVER);
        runTo("scene", 0);
        for (StackFrame frame : thread.frames()) {
            if (!frame.location().method().name().equals("parks")) continue;
            show(frame);
            StepRequest out = requests.createStepRequest(thread, StepRequest.STEP_LINE, StepRequest.STEP_OUT);
            out.addClassFilter(target);
            await(out, StepEvent.class);
            break;
        }
        // HotSpot 21 loses this write.
        if (Runtime.version().feature() != 21) set(thread.frame(0), "before", vm.mirrorOf(2));
    }

    public static void main(String[] args) throws Exception {
        LaunchingConnector connector = Bootstrap.virtualMachineManager().defaultConnector();
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        String flags = String.join(" ", ManagementFactory.getRuntimeMXBean().getInputArguments());
        arguments.get("options").setValue(flags + " -cp \"" + System.getProperty("java.class.path") + "\"");
        arguments.get("main").setValue("Debugging$Target");
        vm = connector.launch(arguments);
        try {
            requests = vm.eventRequestManager();
            main = ((VMStartEvent) vm.eventQueue().remove().eventIterator().next()).thread();
            System.out.println("the same VM: " + vm.name().equals(System.getProperty("java.vm.name")));
            ClassPrepareRequest prepared = requests.createClassPrepareRequest();
            prepared.addClassFilter("Debugging$Target");
            target = (ClassType) await(prepared, ClassPrepareEvent.class).referenceType();
            steps();
            endsFrames();
            watches();
            exceptions();
            swaps();
            hotCode();
            parkedThreads();
            next(VMDeathEvent.class);
            System.out.println("== the target's output");
            vm.process().getInputStream().transferTo(System.out);
            vm.process().getErrorStream().transferTo(System.out);
            System.out.println("status " + vm.process().waitFor());
        } catch (Throwable failure) {
            vm.process().toHandle().destroyForcibly();
            vm.process().getErrorStream().transferTo(System.err);
            throw failure;
        }
    }
}
// @javac -g
// @stress 5000
