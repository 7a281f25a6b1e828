/** A virtual thread's end releases what JNI has entered for it. HotSpot does not, so the expected output is not HotSpot's. */
public class AbandonedMonitor {
    static native void enter(Object monitor);

    public static void main(String[] args) throws Exception {
        System.load(System.getProperty("java.class.path") + "/libAbandonedMonitor.so");
        Object monitor = new StringBuilder();
        Thread.startVirtualThread(() -> {
            enter(monitor);
            enter(monitor);
            Thread.yield();
        }).join();
        Thread.startVirtualThread(() -> System.out.println("the next thread holds it: " + Thread.holdsLock(monitor))).join();
        synchronized (monitor) {
            System.out.println("entered");
        }
    }
}
// @min-jdk 21
// @flags -Xcheck:jni -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1
