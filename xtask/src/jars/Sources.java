import java.nio.file.Files;
import java.nio.file.Path;

/** Loads each class that a file names, and prints its loader and source, `absent`, or `broken` if it does not load. */
public class Sources {
    public static void main(String[] arguments) throws Exception {
        StringBuilder answers = new StringBuilder();
        for (String name : Files.readAllLines(Path.of(arguments[0]))) {
            answers.append(sourceOf(name)).append('\n');
        }
        System.out.print(answers);
    }

    private static String sourceOf(String name) throws Exception {
        try {
            Class<?> found = Class.forName(name, false, ClassLoader.getSystemClassLoader());
            String loader = found.getClassLoader() == null ? "boot" : found.getClassLoader().getName();
            if (found.getModule().isNamed()) {
                return loader + " jrt:/" + found.getModule().getName();
            }
            return loader + " " + found.getProtectionDomain().getCodeSource().getLocation().toURI().getPath();
        } catch (ClassNotFoundException absent) {
            return "absent";
        } catch (LinkageError | SecurityException broken) {
            return "broken";
        }
    }
}
