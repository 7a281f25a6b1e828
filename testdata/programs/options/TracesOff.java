public class TracesOff {
    public static void main(String[] args) {
        System.out.println(new Throwable().getStackTrace().length);
        try {
            System.out.println(args[0]);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getStackTrace().length);
        }
    }
}
// @flags -XX:-StackTraceInThrowable
