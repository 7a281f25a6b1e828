public class HiddenFramesShown {
    public static void main(String[] args) {
        Runnable lambda = () -> {
            System.out.println(new Throwable().getStackTrace()[1].getClassName().contains("$$Lambda"));
            System.out.println("" + StackWalker.getInstance().walk(frames -> frames.skip(1).map(it -> it.getMethodName()).toList()));
        };
        lambda.run();
        java.util.function.Supplier<Class<?>> asked = Callee::caller;
        // Earlier releases give the lambda's own class.
        if (Runtime.version().feature() >= 25) System.out.println(asked.get());
    }

    static class Callee {
        static Class<?> caller() { return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass(); }
    }
}
// @flags -XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames
