import java.lang.invoke.*;
import java.lang.ref.WeakReference;
/** Compiled code has seen a target of a mutable call site. Once that is replaced, it must be collectable. */
public class OldCallSiteTargetIsCollected {
    static final MutableCallSite SITE = new MutableCallSite(MethodType.methodType(int.class));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();
    static int a, b;
    static int length(byte[] data) { return data.length; }
    static int call() throws Throwable { a++; b++; return (int) INVOKER.invokeExact(); }
    static WeakReference<Object> retarget() throws Throwable {
        byte[] data = new byte[1000];
        SITE.setTarget(MethodHandles.lookup().findStatic(OldCallSiteTargetIsCollected.class, "length",
                MethodType.methodType(int.class, byte[].class)).bindTo(data));
        return new WeakReference<>(data);
    }
    static void run() throws Throwable { for (int i = 0; i < 20000; i++) call(); }
    public static void main(String[] args) throws Throwable {
        WeakReference<Object> first = retarget();
        run();
        for (int i = 0; i < 3; i++) { retarget(); run(); System.gc(); }
        System.out.println("cleared: " + (first.get() == null));
    }
}
// @flags -Xbatch
