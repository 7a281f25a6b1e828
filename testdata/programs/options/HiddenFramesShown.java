public class HiddenFramesShown {
    public static void main(String[] args) {
        Runnable lambda = () -> {
            System.out.println(new Throwable().getStackTrace()[1].getClassName().contains("$$Lambda"));
            System.out.println("" + StackWalker.getInstance().walk(frames -> frames.skip(1).map(it -> it.getMethodName()).toList()));
        };
        lambda.run();
    }
}
// @flags -XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames
