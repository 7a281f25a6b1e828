import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.nio.ByteOrder;
import java.util.*;

/** Direct method handles of each kind, their errors, call sites, VarHandles and records. */
public class HandleKinds {
    interface Greeter {
        default String greet() { return "default"; }
        private String secret() { return "secret"; }
        static String make() { return "static"; }
    }
    static class Base implements Greeter {
        String name() { return "base"; }
        final String fixed() { return "fixed"; }
    }
    static class Derived extends Base {
        @Override String name() { return "derived"; }
        @Override public String greet() { return "overridden"; }
        static MethodHandles.Lookup lookup() { return MethodHandles.lookup(); }
    }
    static class Late {
        static long value = 9;
        static { System.out.println("Late initialized"); }
    }
    record Point(int x, double y, String label) {}
    interface Action { Object run() throws Throwable; }

    byte b; boolean z; char c; int i; float f; double d; Object o;
    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    static final MethodType TEXT = methodType(String.class);

    static void show(Action action) {
        try {
            System.out.println(action.run());
        } catch (Throwable e) {
            Throwable cause = e.getCause();
            System.out.println(e.getClass().getName() + (cause == null ? "" : " from " + cause.getClass().getName()));
        }
    }

    static void call(MethodHandles.Lookup lookup, MethodHandle handle, Object... args) {
        show(() -> lookup.revealDirect(handle) + " " + lookup.revealDirect(handle).getModifiers() + " " + handle.invokeWithArguments(args));
    }

    public static void main(String[] args) throws Throwable {
        direct();
        sites();
        variables();
        Point point = new Point(1, -0.0, null);
        System.out.println(point + " " + point.hashCode() + " " + point.equals(new Point(1, -0.0, null)) + " " + point.equals(new Point(1, 0, null)));
    }

    static void direct() throws Throwable {
        Derived derived = new Derived();
        call(LOOKUP, LOOKUP.findVirtual(Base.class, "name", TEXT), derived);
        call(LOOKUP, LOOKUP.findVirtual(Base.class, "fixed", TEXT), derived);
        call(LOOKUP, LOOKUP.findVirtual(Base.class, "greet", TEXT), derived);
        call(LOOKUP, LOOKUP.findVirtual(Greeter.class, "greet", TEXT), new Base());
        call(LOOKUP, LOOKUP.findVirtual(Greeter.class, "secret", TEXT), derived);
        call(LOOKUP, LOOKUP.findStatic(Greeter.class, "make", TEXT));
        call(LOOKUP, LOOKUP.findVirtual(Comparable.class, "toString", TEXT), 1);
        call(LOOKUP, LOOKUP.findVirtual(Comparable.class, "getClass", methodType(Class.class)), 1);
        call(LOOKUP, LOOKUP.findVirtual(Base.class, "name", TEXT), (Object) null);
        call(LOOKUP, LOOKUP.findConstructor(ArrayList.class, methodType(void.class)));
        call(LOOKUP, LOOKUP.unreflect(Greeter.class.getMethod("greet")), derived);
        call(LOOKUP, LOOKUP.unreflect(String.class.getMethod("format", String.class, Object[].class)), "%s%s", 1, 2);
        call(Derived.lookup(), Derived.lookup().findSpecial(Base.class, "name", TEXT, Derived.class), derived);
        call(Derived.lookup(), Derived.lookup().findSpecial(Base.class, "greet", TEXT, Derived.class), derived);
        MethodHandle late = LOOKUP.findStaticGetter(Late.class, "value", long.class);
        System.out.println("found");
        call(LOOKUP, late);
        call(LOOKUP, LOOKUP.unreflectSetter(HandleKinds.class.getDeclaredField("d")), new HandleKinds(), 1);
        show(() -> LOOKUP.findStatic(MethodHandles.class, "lookup", methodType(MethodHandles.Lookup.class)).invoke().getClass());
        show(() -> LOOKUP.findVirtual(MethodHandle.class, "invokeExact", methodType(long.class)).invoke(late));
        show(() -> (int) late.invokeExact());
        show(() -> LOOKUP.findVirtual(Base.class, "absent", TEXT));
        show(() -> LOOKUP.findStatic(Base.class, "name", TEXT));
        show(() -> LOOKUP.findVirtual(Greeter.class, "make", TEXT));
        show(() -> LOOKUP.findVirtual(String.class, "isLatin1", methodType(boolean.class)));
        show(() -> LOOKUP.findConstructor(Derived.class, methodType(void.class, int.class)));
        show(() -> LOOKUP.findGetter(Base.class, "absent", int.class));
        show(() -> LOOKUP.findGetter(Late.class, "value", long.class));
        show(() -> LOOKUP.findGetter(String.class, "hash", int.class));
        show(() -> LOOKUP.findSetter(Point.class, "x", int.class));
        show(() -> MethodHandles.publicLookup().findVirtual(String.class, "length", methodType(int.class)).invoke("four"));
        show(() -> MethodHandle.class.getMethod("invokeExact", Object[].class).invoke(late, (Object) new Object[0]));
    }

    static void sites() throws Throwable {
        for (CallSite site : new CallSite[] {new MutableCallSite(TEXT), new VolatileCallSite(TEXT)}) {
            MethodHandle invoker = site.dynamicInvoker();
            show(() -> (String) invoker.invokeExact());
            int length = 0;
            // Enough calls for the library to customize the handle.
            for (int round = 0; round < 300; round++) {
                site.setTarget(MethodHandles.constant(String.class, "x".repeat(round % 3)));
                length += ((String) invoker.invokeExact()).length();
            }
            System.out.println(length);
        }
        SwitchPoint point = new SwitchPoint();
        MethodHandle guarded = point.guardWithTest(MethodHandles.constant(int.class, 1), MethodHandles.constant(int.class, 2));
        System.out.println((int) guarded.invokeExact());
        SwitchPoint.invalidateAll(new SwitchPoint[] {point});
        System.out.println((int) guarded.invokeExact());
    }

    static VarHandle field(String name, Class<?> type) throws Exception {
        return LOOKUP.findVarHandle(HandleKinds.class, name, type);
    }

    static void variables() throws Throwable {
        HandleKinds x = new HandleKinds();
        show(() -> field("b", byte.class).getAndAdd(x, (byte) -3) + " " + field("b", byte.class).compareAndExchange(x, (byte) -3, (byte) 4) + " " + x.b);
        show(() -> field("z", boolean.class).getAndBitwiseXor(x, true) + " " + field("z", boolean.class).getAcquire(x));
        show(() -> field("c", char.class).compareAndSet(x, '\0', '\uffff') + " " + (int) (char) field("c", char.class).getAndAdd(x, 'b') + x.c);
        show(() -> field("i", int.class).getAndBitwiseOrRelease(x, 6) + " " + (long) field("i", int.class).getAndSetAcquire(x, 1));
        show(() -> field("f", float.class).getAndAdd(x, 1.5f) + " " + field("f", float.class).getOpaque(x));
        show(() -> field("d", double.class).compareAndSet(x, -0.0, 1.0) + " " + field("d", double.class).getAndSet(x, 2.0) + x.d);
        show(() -> field("o", Object.class).compareAndExchangeRelease(x, null, "new") + " " + field("o", Object.class).getVolatile(x));
        show(() -> field("o", Object.class).getAndAdd(x, 1));
        show(() -> field("i", int.class).get("wrong"));
        show(() -> field("i", int.class).get((HandleKinds) null));
        show(() -> (long) field("i", int.class).withInvokeExactBehavior().get(x));
        show(() -> field("i", int.class).toMethodHandle(VarHandle.AccessMode.GET_AND_ADD).invoke(x, 1));
        show(() -> LOOKUP.findStaticVarHandle(Late.class, "value", long.class).getAndAdd(1L) + " " + Late.value);
        VarHandle element = MethodHandles.arrayElementVarHandle(Object[].class);
        show(() -> element.getAndSet(new String[] {"old"}, 0, "new"));
        show(() -> element.getAndSet(new String[1], 0, 1));
        show(() -> element.getVolatile(new String[1], 1));
        show(() -> MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN).get(new byte[] {1, 2, 3, 4, 5}, 1));
    }
}

// @flags -esa
// @stress 2000
