import java.util.concurrent.locks.*;

/** A stack overflow must not leave a lock taken but without an owner (JEP 270). */
public class LockAtOverflow {
    static final Lock[] LOCKS = new Lock[200];
    static int used;

    /** Goes to the end of the stack, and takes a new lock at each depth on the way back. */
    static void dive() {
        try {
            dive();
        } catch (StackOverflowError full) {
        }
        if (used < LOCKS.length) LOCKS[used++].lock();
    }

    static void shifted(int frames, int unused) {
        if (frames > 0) shifted(frames - 1, unused);
        else dive();
    }

    static int round(int shift) throws Exception {
        ReentrantReadWriteLock[] locks = new ReentrantReadWriteLock[LOCKS.length];
        // A reader that is not the first records its hold in a thread-local variable, after it has taken the lock.
        for (int i = 0; i < locks.length; i++) (LOCKS[i] = (locks[i] = new ReentrantReadWriteLock()).readLock()).lock();
        int[] broken = {0};
        Thread deep = new Thread(null, () -> {
            LOCKS[0].lock();
            used = 1;
            shifted(shift, 0);
            for (ReentrantReadWriteLock lock : locks) if (lock.getReadLockCount() != 1 + lock.getReadHoldCount()) broken[0]++;
        }, "deep", 256 * 1024);
        deep.start();
        deep.join();
        return broken[0];
    }

    public static void main(String[] args) throws Exception {
        int broken = 0;
        for (int shift = 0; shift < 8; shift++) broken += round(shift);
        System.out.println("locks without an owner: " + broken);
    }
}
// @stress 2000
