// Hot code has seen one target for a call, or one class for a type. Then a second class gets its first instance.
import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

public class LateSubtypes {
    static final int WARM = 60_000, ROUNDS = WARM + 100;

    /** Names a class without giving the verifier or the compiler a reason to load it early. */
    static Class<?> load(String name) throws Exception {
        return Class.forName("LateSubtypes$" + name, false, LateSubtypes.class.getClassLoader());
    }

    @SuppressWarnings("unchecked")
    static <T> T make(String name) throws Exception { return (T) load(name).getDeclaredConstructor().newInstance(); }

    static class InLoop {
        int get() { return 1; }
        static class Late extends InLoop { int get() { return 1000; } }

        static long run() throws Exception {
            InLoop it = new InLoop();
            long sum = 0;
            for (int i = 0; i < ROUNDS; i++) {
                if (i == WARM) it = make("InLoop$Late");
                sum += it.get();
            }
            return sum;
        }
    }

    /** The callers wait in calls while their assumption breaks, and take no path that is new to them. */
    static class InCallee {
        int get() { return 1; }
        static class Late extends InCallee { int get() { return 1000; } }
        static InCallee current = new InCallee();

        static synchronized InCallee next(int i) throws Exception { return i == WARM ? current = make("InCallee$Late") : current; }
        static int nest(int i, int depth) throws Exception { return (depth == 0 ? next(i).get() : nest(i, depth - 1)) + current.get(); }

        static long run() throws Exception {
            long sum = 0;
            for (int i = 0; i < ROUNDS; i++) sum += nest(i, 5);
            return sum;
        }
    }

    /** The new class calls the hot code while its initializer, and that of its superclass, still run. */
    static class InInitializer {
        int get() { return 1; }
        static long sum;
        static class Middle extends InInitializer { static { sum += call(new Late()); } }
        static class Late extends Middle { static { sum += call(new Late()); } int get() { return 1000; } }

        static int call(InInitializer it) { return it.get(); }

        static long run() throws Exception {
            for (int i = 0; i < WARM; i++) sum += call(new InInitializer());
            make("InInitializer$Late");
            return sum;
        }
    }

    /** An instance outlives the failed initialization of its class. */
    static class AfterFailure {
        int get() { return 1; }
        static AfterFailure current = new AfterFailure();
        static class Late extends AfterFailure {
            static { if ((current = new Late()) != null) throw new IllegalStateException(); }
            int get() { return 1000; }
        }

        static long run() throws Exception {
            try { make("AfterFailure$Late"); } catch (ExceptionInInitializerError expected) { }
            AfterFailure[] both = {new AfterFailure(), current};
            long sum = 0;
            for (int i = 0; i < ROUNDS; i++) sum += both[i / WARM].get();
            return sum;
        }
    }

    static class FromThread {
        int get() { return 1; }
        static class Late extends FromThread { int get() { return 1000; } }
        static volatile FromThread current = new FromThread();
        static volatile int rounds;

        static long run() throws Exception {
            var other = new Thread(() -> {
                while (rounds < WARM) Thread.yield();
                try { current = make("FromThread$Late"); } catch (Exception e) { throw new AssertionError(e); }
            });
            other.start();
            for (FromThread first = current; ; rounds = Math.min(rounds + 1, WARM)) {
                FromThread it = current;
                int value = it.get();
                if (it != first) return value;
            }
        }
    }

    static class SecondImplementor {
        interface Face { int get(); }
        static class First implements Face { public int get() { return 1; } }
        static class Unrelated { public int get() { return 1000; } }
        static class Late extends Unrelated implements Face { }

        static int call(Face it) { return it.get(); }

        static long run() throws Exception {
            long sum = new Unrelated().get();
            for (int i = 0; i < WARM; i++) sum += call(new First());
            return sum + call(make("SecondImplementor$Late"));
        }
    }

    static class Lambdas {
        interface Plain { int get(); }
        interface Capturing { int get(); }
        interface Proxied { int get(); }

        static int call(Plain a, Capturing b, Proxied c) { return a.get() + b.get() + c.get(); }

        static long run() {
            Plain plain = () -> 1;
            Capturing capturing = () -> plain.get() + 1;
            Proxied proxied = () -> 3;
            Supplier<Proxied> proxy = () -> (Proxied) Proxy.newProxyInstance(
                Proxied.class.getClassLoader(), new Class<?>[] {Proxied.class}, (self, method, args) -> 100_000);
            long sum = 0;
            for (int phase = 0; phase < 3; phase++) {
                for (int i = 0; i < WARM; i++) sum += call(plain, capturing, proxied);
                if (phase == 0) sum += call(() -> 1000, capturing, proxied);
                if (phase == 1) sum += call(plain, () -> plain.get() * 10_000, proxied);
                if (phase == 2) sum += call(plain, capturing, proxy.get());
            }
            return sum;
        }
    }

    static class Defaults {
        interface Face { default int get() { return 1; } }
        interface Refined extends Face { default int get() { return 1000; } }
        static class Base implements Face { }
        static class Late extends Base implements Refined { }

        static int call(Face face, Base base) { return face.get() + base.get(); }

        static long run() throws Exception {
            long sum = 0;
            for (int i = 0; i < WARM; i++) sum += call(new Base(), new Base());
            return sum + call(make("Defaults$Late"), make("Defaults$Late"));
        }
    }

    /** The new class overrides nothing, so only what rests on the exact class breaks. */
    static class ExactClass {
        static class Base { }
        interface Mark { }
        static class Late extends Base implements Mark { }

        static int test(Base it, Base[] array) {
            array[0] = it;
            return (it.getClass() == Base.class ? 1 : 10) + (it instanceof Mark ? 100 : 0);
        }
        static int cast(Object it) { return it instanceof Base ? 1000 : 0; }

        static long run() throws Exception {
            long sum = 0;
            for (int i = 0; i < WARM; i++) sum += test(new Base(), new Base[1]) + cast(i % 2 == 0 ? new Base() : "");
            // An array of the subclass needs no instance of it.
            try { sum += test(new Base(), (Base[]) Array.newInstance(load("ExactClass$Late"), 1)); } catch (ArrayStoreException e) { sum += 7; }
            return sum + test(make("ExactClass$Late"), new Base[1]) + cast(make("ExactClass$Late"));
        }
    }

    static class WithoutConstructor {
        static class First { int get() { return 1; } }
        static class Second { int get() { return 1; } }
        static class Allocated extends First { int get() { return 1000; } }
        static class Constructed extends Second { int get() { return 100_000; } }

        static int first(First it) { return it.get(); }
        static int second(Second it) { return it.get(); }

        static long run() throws Exception {
            long sum = 0;
            for (int i = 0; i < WARM; i++) sum += first(new First()) + second(new Second());
            Class<?> unsafe = Class.forName("sun.misc.Unsafe");
            Field instance = unsafe.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            sum += first((First) unsafe.getMethod("allocateInstance", Class.class).invoke(instance.get(null), load("WithoutConstructor$Allocated")));
            MethodHandle constructor = MethodHandles.lookup().findConstructor(load("WithoutConstructor$Constructed"), MethodType.methodType(void.class));
            return sum + second(MethodHandleProxies.asInterfaceInstance(Supplier.class, constructor).get() instanceof Second it ? it : null);
        }
    }

    /** The library's own subclasses may be in a snapshot, initialized but without an instance. */
    static class InLibrary {
        static int read(InputStream in) throws IOException { return in.read(); }
        static int length(Number number) { return number.intValue(); }

        static long run() throws Exception {
            var zeros = new InputStream() { public int read() { return 1; } };
            long sum = 0;
            for (int i = 0; i < WARM; i++) sum += read(zeros) + length(i & 1);
            return sum + read(new ByteArrayInputStream(new byte[] {100})) + length(1000.5) + length((short) 10_000) + length(100_000f);
        }
    }

    static void show(String name, Callable<Long> test) throws Exception { System.out.println(name + " " + test.call()); }

    public static void main(String[] args) throws Exception {
        show("in a loop", InLoop::run);
        show("in a callee", InCallee::run);
        show("in an initializer", InInitializer::run);
        show("after a failed initializer", AfterFailure::run);
        show("from another thread", FromThread::run);
        show("second implementor", SecondImplementor::run);
        show("lambdas and proxies", Lambdas::run);
        show("default methods", Defaults::run);
        show("exact class", ExactClass::run);
        show("without new", WithoutConstructor::run);
        show("in the library", InLibrary::run);
    }
}
// @stress 20000
