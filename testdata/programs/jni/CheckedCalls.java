/** Starts a VM with `-Xcheck:jni` for each mistake that its native code can make. */
public class CheckedCalls {
    float factor = 1;

    double scale(int first, double second) { return factor * (first + second); }

    native double misuse(int mistake);

    public static void main(String[] args) throws Exception {
        String classes = System.getProperty("java.class.path");
        if (args.length > 0) {
            System.load(classes + "/libCheckedCalls.so");
            System.out.println(new CheckedCalls().misuse(Integer.parseInt(args[0])));
            return;
        }
        for (int mistake = 0; mistake <= 5; mistake++) {
            // The shell keeps an abort from leaving a core file.
            Process child = new ProcessBuilder("sh", "-c", "ulimit -c 0; exec \"$@\"", "sh", System.getProperty("java.home") + "/bin/java",
                "-Xcheck:jni", "-cp", classes, "CheckedCalls", "" + mistake).redirectError(ProcessBuilder.Redirect.DISCARD).start();
            var lines = new String(child.getInputStream().readAllBytes()).lines().filter(it -> !it.startsWith("\t"));
            System.out.println(lines.toList() + " " + child.waitFor());
        }
    }
}
