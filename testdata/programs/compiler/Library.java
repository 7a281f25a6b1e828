// The library's methods that compiled code performs itself give what the interpreter's do.
import java.lang.invoke.*;
import java.nio.*;
import java.util.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;

public class Library {
    int plain;
    volatile long wide;
    static final VarHandle PLAIN, WIDE, BYTES = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    static {
        try {
            PLAIN = MethodHandles.lookup().findVarHandle(Library.class, "plain", int.class);
            WIDE = MethodHandles.lookup().findVarHandle(Library.class, "wide", long.class);
        } catch (Exception e) { throw new Error(e); }
    }

    static void check(String label, IntToLongFunction step) {
        long hash = 0;
        for (int i = 0; i < 60_000; i++) {
            try { hash = hash * 31 + step.applyAsLong(i); } catch (RuntimeException e) { hash += e.getClass().getName().length(); }
        }
        System.out.println(label + ": " + hash);
    }

    public static void main(String[] args) {
        Library it = new Library();
        check("a field written both ways", i -> { it.plain = i; PLAIN.set(it, it.plain + 1); int seen = it.plain; it.plain = i; return seen + (int) PLAIN.get(it); });
        check("atomic updates", i -> { it.plain = i; return (PLAIN.compareAndSet(it, i & ~1, 7) ? it.plain : -it.plain) + (long) WIDE.getAndAdd(it, (long) i) + it.wide; });
        byte[] bytes = new byte[16];
        check("a view of bytes", i -> { bytes[2] = 1; BYTES.set(bytes, i % 14, i * 40503); return bytes[2] + (int) BYTES.get(bytes, 1); });
        ByteBuffer direct = ByteBuffer.allocateDirect(16);
        check("a direct buffer", i -> direct.put(i & 15, (byte) i).putChar(i % 17, (char) -i).putFloat(8, i).getLong(i % 9));
        AtomicIntegerArray counters = new AtomicIntegerArray(4);
        check("atomic elements", i -> { counters.lazySet(0, i); counters.set(1, -i); return counters.addAndGet(i % 5, 3); });
        Object[] things = {"text", 1, new int[0], new String[0], new int[0][0], new Object[0], null};
        check("classes", i -> things[i % 7].getClass().getName().length() + (things[i % 7] instanceof Object[] ? 100 : 0));
        check("constant classes", i -> (Comparable.class.isInstance(things[i % 7]) ? 1 : 0) + String.class.cast(things[i % 7 / 4]).length());
        check("matrices", i -> { long[][] m = new long[i % 4][i % 1000 == 999 ? -1 : i % 3 + 1]; m[0][0] = i; return m[m.length - 1][0] + m[0].length; });
        check("strings", i -> (i % 3 == 0 ? "na\u00efve" : i % 3 == 1 ? "\u65e5\u672c\u8a9e" : "").charAt(i % 5));
        check("indices", i -> Objects.checkIndex(i % 9 - 1, i % 7 - 1));
        check("the caller and the thread", i -> MethodHandles.lookup().lookupClass().getName().length() + Thread.currentThread().getName().length());
    }
}
