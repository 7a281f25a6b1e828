import java.util.TreeSet;

/** Starts a VM with `-Xcheck:jni` for each mistake that its native code can make. */
public class CheckedCalls {
    /** HotSpot does not notice this one. */
    static final int PASSES_DELETED = 11;
    static final int REPLACES_HANDLER = 14;

    float factor = 1;

    double scale(int first, double second) { return factor * (first + second); }

    native double misuse(int mistake);

    public static void main(String[] args) throws Exception {
        String classes = System.getProperty("java.class.path");
        if (args.length > 0) {
            System.load(classes + "/libCheckedCalls.so");
            System.out.println(new CheckedCalls().misuse(Integer.parseInt(args[0])));
            // A replaced handler is noticed only after a while.
            if (args[0].equals("" + REPLACES_HANDLER)) System.in.read();
            return;
        }
        for (int mistake = 0; mistake <= REPLACES_HANDLER; mistake++) {
            // The shell keeps an abort from leaving a core file. With G1, HotSpot 25 allows calls in a critical section.
            Process child = new ProcessBuilder("sh", "-c", "ulimit -c 0; exec \"$@\"", "sh", System.getProperty("java.home") + "/bin/java",
                "-Xcheck:jni", "-XX:+UseSerialGC", "-cp", classes, "CheckedCalls", "" + mistake)
                .redirectError(ProcessBuilder.Redirect.DISCARD).start();
            var lines = new TreeSet<String>();
            var output = child.inputReader();
            for (String line; (line = output.readLine()) != null; ) {
                if (line.endsWith("handler modified!")) child.getOutputStream().close();
                if (line.matches("(FATAL|WARNING|Warning|[0-9]+\\.).*")) lines.add(line.replaceAll(": .* (failed bounds check)", ": $1"));
            }
            int status = child.waitFor();
            if (mistake != PASSES_DELETED) {
                System.out.println(mistake + " " + lines + " " + status);
            } else if (System.getProperty("java.vm.vendor").equals("ijen") && !lines.toString().contains("Bad global")) {
                throw new AssertionError(lines);
            }
        }
    }
}
