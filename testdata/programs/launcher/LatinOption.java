import java.lang.management.ManagementFactory;
import java.util.*;

/** In a locale of ISO 8859-1, the byte E9 is a letter wherever an option comes from. */
public class LatinOption {
    static final String SCRIPT = """
        localedef --inputfile=POSIX --charmap=ISO-8859-1 ./latin 2> /dev/null
        word=$(printf 'caf\\351')
        mkdir "$word" && touch "$word/inside.txt"
        echo "-Dfile=$word" > "$word.txt"
        export LOCPATH=$PWD LC_ALL=latin LD_LIBRARY_PATH=/$word
        export JAVA_TOOL_OPTIONS=-Dtool=$word JDK_JAVA_OPTIONS=-Dlauncher=$word
        exec "$0" "@$word.txt" "-Dword=$word" "-D$word=key" -cp "$1:$word" LatinOption "$word"
        """;

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            String java = System.getProperty("java.home") + "/bin/java";
            var shell = new ProcessBuilder("sh", "-c", SCRIPT, java, System.getProperty("java.class.path"));
            System.exit(shell.inheritIO().start().waitFor());
        }
        String word = "caf\u00e9";
        System.out.println("argument: " + args[0].equals(word));
        for (String key : List.of("word", "file", "tool", "launcher", "java.library.path", "sun.java.command")) {
            System.out.println(key + ": " + System.getProperty(key).contains(word));
        }
        System.out.println("key: " + System.getProperty(word));
        System.out.println("reported: " + ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-Dword=" + word));
        System.out.println("found on the class path: " + (ClassLoader.getSystemResource("inside.txt") != null));
    }
}
