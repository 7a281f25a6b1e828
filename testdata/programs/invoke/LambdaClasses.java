import java.io.*;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Method;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;

/** What a program can see of a lambda's class, its conversions and its serialized form. */
public class LambdaClasses extends AbstractList<String> {
    interface Marker {}
    interface Source { Object get(); }
    interface TextSource { String get(); }
    interface Both extends Source, TextSource {}
    interface Stored<T, R> extends Function<T, R>, Serializable {}
    interface Wide { double apply(byte b, char c, int i, long j, float f); }
    interface Eager {
        int MARK = note();
        int run();
        private int secret() { return run() + 1; }
        default IntSupplier next() { return this::secret; }
        static int note() { System.out.println("Eager initialized"); return 1; }
    }
    record Point(int x, long y) {}

    @Override public String get(int index) { return "element"; }
    @Override public int size() { return 0; }
    private String own() { return "own"; }
    static double sum(short s, int i, long j, float f, double d) { return s + i + j + f + d; }
    @SuppressWarnings("unchecked") static <T> T any(int which) { return (T) new Object[] {7, 'c', true, "text", null}[which]; }
    static Runnable constant() { return () -> {}; }
    static Supplier<String> capture(long a, String b, double c) { return () -> a + b + c; }

    static void show(Callable<Object> action) {
        try {
            System.out.println(action.call());
        } catch (Throwable e) {
            System.out.println(e + " at " + e.getStackTrace()[0].getMethodName().replaceAll("\\d", ""));
        }
    }

    static void describe(Object lambda) {
        Class<?> type = lambda.getClass();
        var members = new TreeSet<String>();
        for (Object[] all : new Object[][] {type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods()}) {
            for (Object member : all) members.add(member.toString().replace(type.getName(), "L"));
        }
        System.out.println(type.getName().replaceAll("(\\$\\d+)?/0x\\p{XDigit}+$", "") + " " + type.isHidden() + " "
            + Integer.toHexString(type.getModifiers()) + " " + type.getNestHost().getName() + " "
            + (type.getProtectionDomain() == LambdaClasses.class.getProtectionDomain()) + " " + Arrays.toString(type.getInterfaces()));
        members.forEach(member -> System.out.println("  " + member));
    }

    @SuppressWarnings("unchecked")
    static <T> T roundTrip(T lambda) throws Exception {
        Method replace = lambda.getClass().getDeclaredMethod("writeReplace");
        if (replace.trySetAccessible()) {
            System.out.println(((SerializedLambda) replace.invoke(lambda)).toString().replaceAll("lambda\\$[\\w$]+", "lambda"));
        }
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(lambda); }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    public static void main(String[] args) throws Exception {
        describe(constant());
        describe(capture(1, "b", 2));
        describe((Both & Marker) () -> "both");
        describe((Runnable & Serializable) () -> {});
        System.out.println((constant() == constant()) + " " + (capture(1, "", 2) == capture(1, "", 2)) + " " + capture(1, "b", 2).get());
        System.out.println(((Source) (Both) () -> "bridged").get());
        Eager eager = () -> 4;
        System.out.println("made " + eager.next().getAsInt());

        show(() -> ((Wide) LambdaClasses::sum).apply((byte) -1, 'a', 3, 4, 0.5f));
        show(() -> ((Function<Integer, Object>) Long::toHexString).apply(-1));
        show(() -> ((ToLongFunction<Character>) Character::charValue).applyAsLong('a'));
        show(() -> ((IntFunction<Object>) Objects::toString).apply(5));
        show(() -> ((BiFunction<Integer, Integer, Point>) Point::new).apply(1, 2));
        show(() -> ((Function<String, Comparable<?>>) String::length).apply("four"));
        show(() -> { ((Consumer<String>) Long::parseLong).accept("1"); return "dropped"; });
        for (int which = 0; which < 5; which++) {
            int n = which;
            show(() -> ((IntToLongFunction) LambdaClasses::any).applyAsLong(n));
            show(() -> ((IntPredicate) LambdaClasses::any).test(n));
        }
        show(() -> ((Function) (Function<String, Integer>) String::length).apply(1));
        show(() -> ((Function<String, Integer>) String::length).apply(null));
        show(() -> ((Function<Integer, Integer>) Math::abs).apply(null));
        show(() -> ((Function<Runnable, Object>) Runnable::getClass).apply(new Thread()));
        show(() -> ((Function<Character, Object>) Character::isDigit).apply('1'));
        show(() -> ((Callable<Object>) java.lang.invoke.MethodHandles::lookup).call().toString().replaceAll("\\$.*", ""));
        new LambdaClasses().instance();

        int number = 3;
        String text = "t";
        System.out.println(roundTrip((Stored<String, String>) s -> s + number + text).apply("s"));
        System.out.println(roundTrip((Stored<String, Integer>) String::length).apply("abc"));
        System.out.println(roundTrip((Stored<List<?>, Integer>) List::size).apply(List.of()));
        System.out.println(roundTrip((Stored<String, StringBuilder>) StringBuilder::new).apply("built"));
        System.out.println(roundTrip(Comparator.comparing((Stored<String, String>) String::trim)).compare("b ", " a"));
    }

    void instance() {
        show(this::own);
        show(super::toString);
        show(() -> { ((BiConsumer<Integer, Integer>) this::removeRange).accept(0, 0); return "protected"; });
    }
}
