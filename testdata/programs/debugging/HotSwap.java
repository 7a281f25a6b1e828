import com.sun.tools.attach.VirtualMachine;
import java.io.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.lang.reflect.Member;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.*;
import java.util.jar.*;

/**
 * Edits that add and remove members of classes that a server is using. A class whose name ends in V2 or V3 is the edit of
 * the one that ends in V1. HotSpot refuses such edits, so the program checks itself.
 */
public class HotSwap {
    interface ShapeV1 { int size(); }

    interface ShapeV2 {
        int size();

        default String label() { return "shape"; }
    }

    static class BaseV1 implements ShapeV1, Cloneable {
        int kept = 5;
        private String opened = "opened";
        long removed = 6;

        public int size() { return kept; }

        String answer() { return "old " + size(); }

        Supplier<String> early(long number) { return () -> "early " + number + " " + removed; }

        String gone() { return "gone"; }

        BaseV1 copy() throws Exception { return (BaseV1) clone(); }
    }

    static class BaseV2 implements ShapeV2, Cloneable {
        static final String CONSTANT = "constant";
        static List<String> log;
        static long total;
        byte small;
        Object added = "by the constructor";
        public String opened = "opened";
        int kept = 5;
        double wide;

        BaseV2() { }

        BaseV2(int kept) { this.kept = kept; }

        public int size() { return kept; }

        String kind() { return "base"; }

        String answer() {
            if (added == null) added = new int[] { kept };
            if (log == null) log = new Vector<>();
            Function<ShapeV2, String> describe = it -> it.label() + " " + kind() + " " + it.size();
            total++;
            return "new " + describe.apply(this) + " " + (added instanceof int[] old ? old[0] : added);
        }

        BaseV2 copy() throws Exception { return (BaseV2) clone(); }

        public String toString() { return "a base"; }
    }

    static class DerivedV1 extends BaseV1 {
        long own = 7;
        String pulled = "own";

        public int size() { return (int) own; }
    }

    static class DerivedV2 extends BaseV2 {
        long own = 7;
        String pulled = "own";
        int[] more;

        public String label() { return more == null ? pulled : "wrong"; }

        String kind() { return "derived"; }
    }

    /** It is not edited. */
    static class Wide extends BaseV1 {
        long first = 1, second = 2;
        Object third = "third";

        public int size() { return (int) (first + second) + third.hashCode() - "third".hashCode(); }
    }

    /** It is loaded only after the edit. */
    static class Late extends DerivedV1 { long last = 9; }

    static class BaseV3 extends Wide { }

    static class DerivedV3 extends BaseV1 { int refused; }

    static Instrumentation tool;
    static volatile boolean done;
    static volatile long rounds;
    static volatile Object sink;

    public static void agentmain(String options, Instrumentation given) { tool = given; }

    static void expect(Object actual, Object expected) {
        if (!Objects.equals(actual, expected)) throw new AssertionError(actual + " instead of " + expected);
    }

    static void edit(int version, Class<?>... classes) throws Exception {
        var definitions = new ArrayList<ClassDefinition>();
        for (Class<?> type : classes) {
            byte[] bytes = HotSwap.class.getResourceAsStream(type.getName().replace("V1", "V" + version) + ".class").readAllBytes();
            String renamed = new String(bytes, StandardCharsets.ISO_8859_1).replaceAll("(Shape|Base|Derived)V[23]", "$1V1");
            definitions.add(new ClassDefinition(type, renamed.getBytes(StandardCharsets.ISO_8859_1)));
        }
        tool.redefineClasses(definitions.toArray(ClassDefinition[]::new));
    }

    static String names(Member[] members) {
        return Arrays.stream(members).map(Member::getName).filter(it -> !it.contains("$")).sorted().toList().toString();
    }

    static void serve(ServerSocket server, List<BaseV1> objects) {
        try (Socket socket = server.accept()) {
            var out = new PrintStream(socket.getOutputStream(), true);
            for (int index; (index = socket.getInputStream().read()) >= 0; ) out.println(objects.get(index).answer());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Keeps compiled code that allocates these classes, and dispatches on them, running across the edits. */
    static void churn() {
        for (int round = 0; !done; round++, rounds++) {
            BaseV1 object = round % 3 == 0 ? new BaseV1() : round % 3 == 1 ? new DerivedV1() : new Wide();
            sink = object;
            String answer = object.answer();
            if (!answer.startsWith("old") && !answer.startsWith("new")) throw new AssertionError(answer);
            if (object.toString().isEmpty() || object.kept != 5) throw new AssertionError();
        }
    }

    static void runOn() throws InterruptedException {
        for (long end = rounds + 20_000; rounds < end; ) Thread.sleep(2);
    }

    static void check() throws Throwable {
        List<BaseV1> objects = List.of(new BaseV1(), new DerivedV1(), new Wide());
        BaseV1 base = objects.get(0);
        base.kept = 8;
        int hash = System.identityHashCode(base);
        var weak = new WeakReference<>(base);
        Supplier<String> early = base.early(1);
        var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        new Thread(() -> serve(server, objects)).start();
        Thread churn = new Thread(HotSwap::churn);
        churn.start();
        try (var client = new Socket(server.getInetAddress(), server.getLocalPort())) {
            var in = new BufferedReader(new InputStreamReader(client.getInputStream()));
            java.util.concurrent.Callable<String> ask = () -> {
                client.getOutputStream().write(new byte[] { 0, 1, 2 });
                return in.readLine() + ", " + in.readLine() + ", " + in.readLine();
            };
            runOn();
            try {
                edit(3, DerivedV1.class, BaseV1.class);
                throw new AssertionError();
            } catch (UnsupportedOperationException e) {
                expect(e.getMessage(), "class redefinition failed: attempted to change superclass or interfaces");
            }
            expect(names(DerivedV1.class.getDeclaredFields()), "[own, pulled]");
            expect(ask.call(), "old 8, old 7, old 3");

            synchronized (base) {
                edit(2, DerivedV1.class, BaseV1.class, ShapeV1.class);
                base.notifyAll();
            }
            for (int round = 0; round < 2; round++) {
                expect(ask.call(), "new shape base 8 8, new own derived 5 5, new shape base 3 5");
                runOn();
                System.gc();
            }
            expect(List.of(System.identityHashCode(base), weak.get() == base, "" + base), List.of(hash, true, "a base"));
            expect(new Late().answer() + " " + new Late().last, "new own derived 5 by the constructor 9");
            expect(base.copy().answer(), base.answer());
            // Code from before the edit still has what it refers to.
            expect(early.get() + " " + base.gone() + " " + base.removed, "early 1 6 gone 6");

            expect(names(BaseV1.class.getDeclaredFields()), "[CONSTANT, added, kept, log, opened, small, total, wide]");
            expect(names(BaseV1.class.getDeclaredMethods()), "[answer, copy, kind, size, toString]");
            expect(BaseV1.class.getField("opened").get(base), "opened");
            expect(BaseV1.class.getDeclaredField("CONSTANT").get(null), "constant");
            expect(BaseV1.class.getDeclaredField("log").get(null), List.of());
            expect(BaseV1.class.getDeclaredMethod("kind").invoke(objects.get(1)), "derived");
            expect(BaseV1.class.getDeclaredConstructor(int.class).newInstance(4).size(), 4);
            VarHandle wide = MethodHandles.lookup().findVarHandle(BaseV1.class, "wide", double.class);
            for (BaseV1 object : objects) expect((double) wide.getAndSet(object, -1.5), 0.0);
            expect(ask.call(), "new shape base 8 8, new own derived 5 5, new shape base 3 5");

            edit(1, ShapeV1.class, BaseV1.class, DerivedV1.class);
            runOn();
            expect(ask.call(), "old 8, old 7, old 3");
            expect(names(BaseV1.class.getDeclaredFields()) + base.toString().startsWith("HotSwap"), "[kept, opened, removed]true");
        } finally {
            done = true;
        }
        churn.join();
    }

    public static void main(String[] args) throws Throwable {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        if (System.getProperty("java.vm.vendor").equals("ijen")) {
            String manifest = "Manifest-Version: 1.0\nAgent-Class: HotSwap\nCan-Redefine-Classes: true\n";
            new JarOutputStream(new FileOutputStream("agent.jar"), new Manifest(new ByteArrayInputStream(manifest.getBytes()))).close();
            VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgent("agent.jar");
            check();
        }
        System.out.println("done");
    }
}
// @flags -XX:+IgnoreUnrecognizedVMOptions -XX:+AllowEnhancedClassRedefinition -XX:+EnableDynamicAgentLoading -Djdk.attach.allowAttachSelf
// @stress 2000
// @timeout 60
