import java.lang.invoke.*;
import java.lang.reflect.Method;
import java.util.*;
import java.util.concurrent.Callable;

/** The caller that a method of the library sees stays the same once all between them has been inlined. */
public class InlinedCallers {
    static final Method LOOKUP;
    static final MethodHandle HANDLE;

    static {
        try {
            LOOKUP = MethodHandles.class.getMethod("lookup");
            HANDLE = MethodHandles.lookup().findStatic(Inner.class, "caller", MethodType.methodType(Class.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static class Inner {
        static Class<?> caller() { return MethodHandles.lookup().lookupClass(); }

        static Class<?> reflective() throws Exception { return ((MethodHandles.Lookup) LOOKUP.invoke(null)).lookupClass(); }
    }

    static List<Object> callers() throws Throwable {
        Callable<MethodHandles.Lookup> reference = MethodHandles::lookup;
        return List.of(Inner.caller(), Inner.reflective(), (Class<?>) HANDLE.invokeExact(), reference.call().lookupClass().isHidden());
    }

    public static void main(String[] args) throws Throwable {
        Set<List<Object>> seen = new LinkedHashSet<>();
        for (int i = 0; i < 20_000; i++) seen.add(callers());
        System.out.println(seen);
    }
}
// @flags -Xbatch
// @stress 3000
