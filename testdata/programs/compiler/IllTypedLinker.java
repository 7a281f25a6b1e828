import java.lang.invoke.*;

/** Nothing verifies a call of a linker method. One whose types do not fit its target must not stop the compiler. */
public class IllTypedLinker {
    static int seen;

    static void takesInt(int unused) { seen++; }

    static final MethodHandle LINKER;
    static final Object TARGET;

    static {
        try {
            var field = MethodHandles.Lookup.class.getDeclaredField("IMPL_LOOKUP");
            field.setAccessible(true);
            var lookup = (MethodHandles.Lookup) field.get(null);
            Class<?> member = Class.forName("java.lang.invoke.MemberName");
            MethodHandle target = lookup.findStatic(IllTypedLinker.class, "takesInt", MethodType.methodType(void.class, int.class));
            TARGET = lookup.findVirtual(MethodHandle.class, "internalMemberName", MethodType.methodType(member)).invoke(target);
            LINKER = lookup.findStatic(MethodHandle.class, "linkToStatic", MethodType.methodType(void.class, float.class, member))
                .asType(MethodType.methodType(void.class, float.class, Object.class));
        } catch (Throwable failure) {
            throw new AssertionError(failure);
        }
    }

    static void call(float value) throws Throwable { LINKER.invokeExact(value, TARGET); }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 50_000; i++) call(i);
        System.out.println(seen);
    }
}
// @flags -Xbatch --add-opens=java.base/java.lang.invoke=ALL-UNNAMED
