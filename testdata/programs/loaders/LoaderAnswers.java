// The VM locks a loader that is not parallel capable, asks it once for each name, and checks the answer (JVMS 5.3.2).
import java.util.function.Function;

public class LoaderAnswers {
    static class Serial extends ClassLoader {
        final Function<String, Class<?>> answer;
        Serial(Function<String, Class<?>> answer) { super(null); this.answer = answer; }
        @Override public Class<?> loadClass(String name) {
            System.out.println("  asked for " + name + ", locked: " + Thread.holdsLock(this));
            return answer.apply(name);
        }
    }

    static class Parallel extends ClassLoader {
        static { registerAsParallelCapable(); }
        @Override public Class<?> loadClass(String name) {
            System.out.println("  asked for " + name + ", locked: " + Thread.holdsLock(this));
            return String.class;
        }
    }

    public static void main(String[] args) {
        ClassLoader serial = new Serial(name -> String.class);
        find("serial", "java.lang.String", serial);
        find("again", "java.lang.String", serial);
        find("array", "[[Ljava.lang.String;", serial);
        find("primitive array", "[I", serial);
        find("parallel", "java.lang.String", new Parallel());
        find("another class", "p.Wanted", serial);
        find("null", "p.Wanted", new Serial(name -> null));
        find("a primitive type", "int", new Serial(name -> int.class));
        ClassLoader throwing = new Serial(name -> { throw new IllegalStateException(name); });
        find("throws", "p.Wanted", throwing);
        System.out.println("still locked: " + Thread.holdsLock(throwing));
    }

    static void find(String label, String name, ClassLoader loader) {
        try {
            System.out.println(label + ": " + Class.forName(name, true, loader));
        } catch (Exception e) {
            System.out.println(label + ": " + e);
        }
    }
}
