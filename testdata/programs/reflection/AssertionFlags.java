// The assertion flags, as the VM applies them and as it hands them to a loader whose settings change (JLS 14.10).
public class AssertionFlags {
    static class On { static void check() { assert false : "on"; } }

    public static void main(String[] args) {
        AssertionsOff.check();
        try {
            On.check();
        } catch (AssertionError e) {
            System.out.println("failed: " + e.getMessage());
        }
        report();
        AssertionFlags.class.getClassLoader().setClassAssertionStatus("AssertionFlags", false);
        ClassLoader.getPlatformClassLoader().setClassAssertionStatus("java.sql.Time", true);
        report();
    }

    static void report() {
        Class<?>[] classes = {AssertionFlags.class, AssertionsOff.class, On.class, String.class, java.util.zip.CRC32.class,
            java.sql.Date.class, java.sql.Time.class, javax.sql.DataSource.class, int.class, On[].class};
        for (Class<?> c : classes) System.out.print(c.desiredAssertionStatus() ? " on" : " off");
        System.out.println();
    }
}

class AssertionsOff { static void check() { assert false : "off"; } }
// @flags -ea -da:AssertionsOff -da:java.sql... -enableassertions:java.util.zip...
