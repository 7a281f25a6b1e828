// StackWalker across batches, reflection and hidden frames.
import java.lang.StackWalker.Option;
import java.lang.invoke.*;
import java.util.*;
import java.util.function.Supplier;
import java.util.stream.Stream;

public class StackWalking {
    static final StackWalker CLASSES = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE);

    static <T> T below(int depth, Supplier<T> work) { return depth == 0 ? work.get() : below(depth - 1, work); }
    static List<String> names(StackWalker walker) { return walker.walk(s -> s.map(f -> f.getMethodName().split("[$]")[0]).toList()); }
    static Class<?> caller() { return CLASSES.getCallerClass(); }

    static class Other {
        final StackWalker.StackFrame frame;

        Other(long a, String[] b) { frame = CLASSES.walk(Stream::findFirst).get(); }

        static Object reflects() throws Exception { return StackWalking.class.getDeclaredMethod("caller").invoke(null); }

        static Object usesHandle() throws Throwable {
            return MethodHandles.lookup().findStatic(StackWalking.class, "caller", MethodType.methodType(Class.class)).invoke();
        }
    }

    public static void main(String[] args) throws Throwable {
        boolean allCounted = true;
        for (int depth = 0; depth < 70; depth++) allCounted &= below(depth, () -> names(CLASSES)).size() == depth + 4;
        System.out.println("every depth is counted: " + allCounted);
        System.out.println("deep: " + below(1500, () -> CLASSES.walk(Stream::count)));
        System.out.println("trace: " + below(1500, () -> new Throwable().getStackTrace().length));

        StackWalker.StackFrame frame = new Other(0, null).frame;
        System.out.println(List.of(frame, frame.getDeclaringClass(), frame.getMethodName(), frame.getDescriptor(),
                frame.getMethodType(), frame.getByteCodeIndex(), frame.getFileName(), frame.isNativeMethod()));
        System.out.println(Other.reflects() + ", " + Other.usesHandle());
        try { CLASSES.getCallerClass(); } catch (IllegalCallerException e) { System.out.println("main has no caller"); }

        var names = StackWalking.class.getDeclaredMethod("names", StackWalker.class);
        System.out.println(names.invoke(null, CLASSES));
        System.out.println(((List<?>) names.invoke(null, StackWalker.getInstance(Option.SHOW_REFLECT_FRAMES))).contains("invoke"));
        System.out.println(below(0, () -> names(StackWalker.getInstance(Option.SHOW_HIDDEN_FRAMES))));
        System.out.println("nested: " + CLASSES.walk(outer -> outer.map(f -> names(CLASSES).contains("main")).toList()));
        Stream<StackWalker.StackFrame> escaped = CLASSES.walk(s -> s);
        try { escaped.count(); } catch (IllegalStateException e) { System.out.println(e); }

        boolean allAgree = true;
        for (int depth = 0; depth < 700; depth += 13) allAgree &= below(depth, StackWalking::agreesWithTrace);
        System.out.println("frames fetched from further up are the same: " + allAgree);
        Runtime.Version release = Runtime.version();
        StackTraceElement own = frame.toStackTraceElement(), library = Thread.currentThread().getStackTrace()[0];
        System.out.println(own.getModuleName() + " " + own.getModuleVersion() + " " + library.getModuleName() + " "
                + library.getModuleVersion().startsWith("" + release.feature()));
    }

    /** Asks for each frame from another height, and within another walk. */
    static boolean agreesWithTrace() {
        List<StackTraceElement> walked = new ArrayList<>(), traced = List.of(new Throwable().getStackTrace());
        CLASSES.walk(stream -> {
            Iterator<StackWalker.StackFrame> frames = stream.iterator();
            while (below(walked.size() % 5, () -> CLASSES.walk(inner -> frames.hasNext()))) walked.add(frames.next().toStackTraceElement());
            return null;
        });
        return walked.subList(1, walked.size()).equals(traced.subList(1, traced.size()));
    }
}
