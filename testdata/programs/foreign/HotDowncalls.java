import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.nio.file.*;
import java.util.*;

/** Compiled code calls C through constant handles, and is called back, collected and walked meanwhile. */
public class HotDowncalls {
    static final Linker LINKER = Linker.nativeLinker();
    static final SymbolLookup SYMBOLS =
        SymbolLookup.libraryLookup(Path.of(System.getProperty("java.class.path"), "libHotDowncalls.so"), Arena.global());

    static MethodHandle down(String name, MemoryLayout result, MemoryLayout... arguments) {
        return LINKER.downcallHandle(SYMBOLS.findOrThrow(name), FunctionDescriptor.of(result, arguments));
    }

    static final MethodHandle
        INTEGERS = down("integers", JAVA_LONG, JAVA_BYTE, JAVA_SHORT, JAVA_INT, JAVA_LONG, JAVA_CHAR, JAVA_BOOLEAN),
        MIXED = down("mixed", JAVA_DOUBLE, JAVA_FLOAT, JAVA_INT, JAVA_DOUBLE, JAVA_LONG, JAVA_DOUBLE),
        EIGHT = down("eight", JAVA_FLOAT, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_FLOAT),
        SEVEN = down("seven", JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
        AS_BYTE = down("same", JAVA_BYTE, JAVA_LONG),
        AS_CHAR = down("same", JAVA_CHAR, JAVA_LONG),
        AS_BOOLEAN = down("same", JAVA_BOOLEAN, JAVA_LONG),
        TWICE = down("twice", JAVA_INT, ADDRESS, JAVA_INT),
        STORE = LINKER.downcallHandle(SYMBOLS.findOrThrow("store"), FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT)),
        CRITICAL_STORE = LINKER.downcallHandle(SYMBOLS.findOrThrow("store"),
            FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT), Linker.Option.critical(true)),
        VARIADIC = LINKER.downcallHandle(SYMBOLS.findOrThrow("variadic"),
            FunctionDescriptor.of(JAVA_DOUBLE, JAVA_INT, JAVA_DOUBLE, JAVA_DOUBLE), Linker.Option.firstVariadicArg(1));

    static final Thread MAIN = Thread.currentThread();
    static final Set<String> TRACES = new TreeSet<>();
    static int calls;

    static int back(int x) {
        if (Thread.currentThread() != MAIN) TRACES.add("on another thread");
        if (++calls % 10_001 == 0) {
            System.gc();
            TRACES.add(Arrays.stream(new Throwable().getStackTrace()).map(StackTraceElement::getMethodName).toList().toString());
        }
        try {
            return 3 * x + (byte) AS_BYTE.invokeExact((long) x);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static long round(Random random, MemorySegment cell, MemorySegment callback) throws Throwable {
        int i = random.nextInt();
        long l = random.nextInt() * 1001L;
        int[] kept = {i};
        cell.set(JAVA_INT, 0, 0);
        long hash = (long) INTEGERS.invokeExact((byte) i, (short) l, i, l, (char) i, i < 0);
        hash = 31 * hash + (long) (double) MIXED.invokeExact((float) (i >> 12), i, i / 4.0, l, 0.5);
        hash = 31 * hash + (long) (float) EIGHT.invokeExact(1.0, 20.0, 300.0, (double) (byte) i, 4000.0, 7.0, 50000.0, 9f);
        hash = 31 * hash + (long) SEVEN.invokeExact(1L, l, 3L, 4L, 5L, 6L, (long) i);
        hash = 31 * hash + (char) AS_CHAR.invokeExact(l) + ((boolean) AS_BOOLEAN.invokeExact(l & ~0xfe) ? 1 : 0);
        hash = 31 * hash + (long) (double) VARIADIC.invokeExact(2, (double) i, 1.0);
        hash = 31 * hash + (int) TWICE.invokeExact(callback, i);
        STORE.invokeExact(cell, i);
        hash = 31 * hash + cell.get(JAVA_INT, 0);
        // The heap comes only once the code has been compiled.
        MemorySegment target = calls > 40_000 && i < 0 ? MemorySegment.ofArray(kept) : cell;
        CRITICAL_STORE.invokeExact(target, i + 1);
        last = kept;
        return 31 * hash + cell.get(JAVA_INT, 0) + kept[0];
    }

    static Object last;

    public static void main(String[] args) throws Throwable {
        MethodHandle back = MethodHandles.lookup().findStatic(HotDowncalls.class, "back", MethodType.methodType(int.class, int.class));
        MemorySegment callback = LINKER.upcallStub(back, FunctionDescriptor.of(JAVA_INT, JAVA_INT), Arena.global());
        MemorySegment cell = Arena.global().allocate(JAVA_INT);
        Random random = new Random(3);
        long hash = 0;
        for (int i = 0; i < 30_000; i++) hash = 31 * hash + round(random, cell, callback);
        System.out.println(hash + " " + TRACES);
    }
}
// @min-jdk 25
// @flags -Xbatch --enable-native-access=ALL-UNNAMED
// @stress 5000
