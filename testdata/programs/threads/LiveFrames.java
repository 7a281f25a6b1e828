import java.lang.reflect.Method;
import java.util.*;

/** The variables, operands and monitors that the library's internal `LiveStackFrame` shows. */
public class LiveFrames {
    static Object call(String type, String name, Object receiver) {
        try {
            Method method = Class.forName(type).getDeclaredMethod(name);
            method.setAccessible(true);
            return method.invoke(receiver);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long bits(Object slot) {
        return (Long) call("java.lang.LiveStackFrame$PrimitiveSlot", "longValue", slot);
    }

    static int show() {
        String type = "java.lang.LiveStackFrame";
        StackWalker walker = (StackWalker) call(type, "getStackWalker", null);
        Object frame = walker.walk(frames -> frames.filter(it -> it.getMethodName().equals("subject")).findFirst()).get();
        System.gc();
        Object[] locals = (Object[]) call(type, "getLocals", frame), stack = (Object[]) call(type, "getStack", frame);
        System.out.println(locals.length + " variables: " + (int) bits(locals[0]) + " " + bits(locals[2]) + " " + locals[3] + " "
                + Double.longBitsToDouble(bits(locals[5])) + " " + Float.intBitsToFloat((int) bits(locals[6])));
        System.out.println(stack.length + " operands: " + stack[0] + " " + bits(stack[2]) + " " + (int) bits(stack[3]));
        System.out.println("monitors: " + Arrays.toString((Object[]) call(type, "getMonitors", frame)));
        return 0;
    }

    static void use(Object text, long wide, int constant, int result) {}

    static double subject(int small, long wide, String text) {
        {
            int earlier = small, later = earlier;
        }
        double real = wide / 4.0;
        float single = small / 2f;
        synchronized (text) {
            use(text, wide + 1, 42, show());
        }
        return small + wide + text.length() + real + single;
    }

    public static void main(String[] args) {
        subject(-7, 1L << 40, new String("text"));
    }
}
// @flags --add-opens java.base/java.lang=ALL-UNNAMED
