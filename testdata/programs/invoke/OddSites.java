import java.nio.charset.StandardCharsets;
import java.util.function.Function;

/** It has the name that the class of a lambda of OddSites gets. */
class OddSites$$Lambda {
    long first, second, third;
}

/** Call sites that the library refuses, and that the VM must therefore not link by itself. */
public class OddSites {
    public enum Coin { ONE, TWO }

    public static class Switches {
        public static int onEnum(Coin coin) {
            return switch (coin) {
                case ONE -> 1;
                case Coin other -> 2;
            };
        }
    }

    /** Runs Switches on TWO, with one text of its class file replaced. */
    static Object call(String from, String to) throws Exception {
        var file = OddSites.class.getResourceAsStream("OddSites$Switches.class").readAllBytes();
        var bytes = new String(file, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
        var loader = new ClassLoader() {
            final Class<?> changed = defineClass(null, bytes, 0, bytes.length);
        };
        try {
            return loader.changed.getMethod("onEnum", Coin.class).invoke(null, Coin.TWO);
        } catch (java.lang.reflect.InvocationTargetException failure) {
            return failure.getCause().getClass();
        }
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    public static void main(String[] arguments) throws Exception {
        try {
            Function<OddSites$$Lambda, Long> read = holder -> holder.third;
            System.out.println(((Function) read).apply(read));
        } catch (InternalError refusal) {
            System.out.println("a lambda is not taken for the class with its name");
        }
        System.out.println(call("enumSwitch", "typeSwitch"));
        System.out.println(call("ONE", "TWO"));
        System.out.println(call("ONE", "<x>"));
    }
}
// @min-jdk 21
