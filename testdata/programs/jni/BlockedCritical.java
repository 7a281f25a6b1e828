/** A daemon thread waits in C while it holds an array from GetPrimitiveArrayCritical, as a read into a byte[] may. */
public class BlockedCritical {
    static native void read(byte[] into);

    public static void main(String[] args) throws Exception {
        System.load(new java.io.File(System.getProperty("java.class.path"), "libBlockedCritical.so").getAbsolutePath());
        Thread reader = new Thread(() -> read(new byte[16]));
        reader.setDaemon(true);
        reader.start();
        Thread.sleep(500);
        System.out.println("main ends");
    }
}
