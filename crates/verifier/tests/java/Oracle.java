import java.io.*;
import java.lang.invoke.MethodHandles;
import java.util.*;

/**
 * Defines and links each class of a file in a loader of its own, and runs none of its code.
 * The file holds a length and the bytes for each. A line of output has these fields, between tabs: the stage that
 * was reached, the error, its message's first line, the classes loaded to define it, and those loaded to link it.
 */
public class Oracle extends ClassLoader {
    private final List<String> loads = new ArrayList<>();

    Oracle() {
        super(ClassLoader.getSystemClassLoader());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        loads.add(name.replace('.', '/').replaceAll("\\s", "?"));
        return super.loadClass(name, resolve);
    }

    /** Looking for a member links the class, but neither initializes it nor loads the types of other members. */
    private static void link(Class<?> type) throws Throwable {
        try {
            MethodHandles.privateLookupIn(type, MethodHandles.lookup()).findStaticGetter(type, "no field", int.class);
        } catch (NoSuchFieldException linked) {
            return;
        } catch (IllegalAccessException failed) {
            throw failed.getCause();
        }
    }

    private String judge(byte[] bytes) {
        String stage = "define", error = "", message = "";
        int defined = 0;
        try {
            Class<?> type = defineClass(null, bytes, 0, bytes.length);
            stage = "link";
            defined = loads.size();
            link(type);
        } catch (Throwable thrown) {
            error = thrown.getClass().getName().replace('.', '/');
            message = String.valueOf(thrown.getMessage()).lines().findFirst().orElse("").replace('\t', ' ');
        }
        String toDefine = String.join(" ", loads.subList(0, defined));
        return String.join("\t", stage, error, message, toDefine, String.join(" ", loads.subList(defined, loads.size())));
    }

    public static void main(String[] args) throws IOException {
        try (var in = new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])));
                var out = new PrintStream(new BufferedOutputStream(new FileOutputStream(args[1])), false, "UTF-8")) {
            while (in.available() > 0) {
                out.println(new Oracle().judge(in.readNBytes(in.readInt())));
            }
        }
    }
}
