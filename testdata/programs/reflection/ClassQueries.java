// What a Class says of itself, for each sort of type, and the names that Class.forName accepts.
import java.util.Arrays;
import java.util.List;

public class ClassQueries {
    private static class Secret {}
    protected interface Port extends Runnable {}
    @interface Note {}
    enum Mode { PLAIN { } }
    record Pair(int left) {}
    static final Object IN_INITIALIZER = new Object() {};
    final Class<?> inConstructor;

    ClassQueries(int unused) {
        class Local {}
        inConstructor = Local.class;
    }

    public static void main(String[] args) {
        List<Class<?>> types = List.of(void.class, int.class, int[].class, Object.class, Object[].class, Secret.class,
            Secret[][].class, Port.class, Port[].class, Runnable[].class, Note.class, Mode.class, Mode.PLAIN.getClass(),
            Pair.class, IN_INITIALIZER.getClass(), new ClassQueries(0).inConstructor, java.sql.Date[].class);
        for (Class<?> c : types) {
            System.out.println(c.getName() + " '" + c.getSimpleName() + "' " + Integer.toHexString(c.getModifiers() & ~0x10)
                + (c.isPrimitive() ? " primitive" : "") + (c.isArray() ? " array of " + c.getComponentType() : "")
                + (c.isInterface() ? " interface" : "") + (c.isRecord() ? " record" : ""));
            System.out.println("  extends " + c.getSuperclass() + Arrays.toString(c.getInterfaces()) + " in "
                + c.getDeclaringClass() + ", " + c.getEnclosingClass() + ", " + c.getEnclosingConstructor() + "; host "
                + c.getNestHost() + "; " + c.getModule().getName() + " " + (c.getClassLoader() == null) + " "
                + c.getSigners() + " " + (c.getProtectionDomain().getCodeSource() != null));
            StringBuilder accepts = new StringBuilder("  accepts ");
            types.forEach(other -> accepts.append(c.isAssignableFrom(other) ? 'x' : '.'));
            for (Object value : new Object[] {null, 1, new int[0], new Port[0], Mode.PLAIN}) {
                accepts.append(' ').append(c.isInstance(value));
            }
            System.out.println(accepts);
        }
        System.out.println("interned: " + (Secret.class.getName() == "ClassQueries$Secret"));
        System.out.println(Arrays.stream(Pair.class.getNestMembers()).map(Class::getName).sorted().toList());
        try {
            Object.class.isAssignableFrom(null);
        } catch (NullPointerException e) {
            System.out.println("assignable from null: " + e.getClass());
        }
        String[] names = {"java.lang.String", "java/lang/String", "", "int", "[I", "[V", "[", "[[Ljava.util.Map$Entry;",
            "[Ljava.lang.String", "Ljava.lang.String;", "[Lno.Such;", "no.Such", "java.lang.Nothing", ".a", "a..b", "a.",
            "java.sql.Date", "[".repeat(256) + "I", "x".repeat(70000)};
        for (String name : names) {
            System.out.println(brief(name) + ": " + find(name, null) + ", " + find(name, ClassQueries.class.getClassLoader()));
        }
    }

    static String find(String name, ClassLoader loader) {
        try {
            return Class.forName(name, false, loader).getName();
        } catch (ClassNotFoundException e) {
            return "missing " + brief(e.getMessage());
        }
    }

    static String brief(String text) { return text.length() > 40 ? "a long name" : text; }
}
