import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.nio.file.*;
import java.util.*;

public class ForeignCalls {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.ofAuto();
    static final SymbolLookup SYMBOLS = SymbolLookup
        .libraryLookup(Path.of(System.getProperty("java.class.path"), "libForeignCalls.so"), ARENA).or(LINKER.defaultLookup());
    static final FunctionDescriptor MANY = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_BYTE, JAVA_SHORT, JAVA_INT, JAVA_LONG,
        JAVA_FLOAT, JAVA_DOUBLE, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_BYTE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE,
        JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_FLOAT, JAVA_LONG);
    static final List<Thread> CALLERS = new ArrayList<>();

    static MethodHandle down(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(SYMBOLS.findOrThrow(name), type, options);
    }

    static MemorySegment up(String name, FunctionDescriptor type, Arena arena) throws Exception {
        return LINKER.upcallStub(MethodHandles.lookup().findStatic(ForeignCalls.class, name, type.toMethodType()), type, arena);
    }

    static int compare(MemorySegment a, MemorySegment b) {
        System.gc();
        return a.get(JAVA_INT, 0) - b.get(JAVA_INT, 0);
    }

    static void noteThread() {
        CALLERS.add(Thread.currentThread());
    }

    /** Passes a structure down, and then has C call the same function through Java. */
    static void structure(String function, String caller, MemorySegment value, MemoryLayout... members) throws Throwable {
        var layout = MemoryLayout.structLayout(members);
        var type = FunctionDescriptor.of(layout, layout);
        var handle = down(function, type).bindTo(ARENA);
        var result = (MemorySegment) handle.invokeExact(value);
        var stub = LINKER.upcallStub(handle, type, ARENA);
        System.out.println(function + " " + Arrays.toString(result.toArray(JAVA_LONG)) + " "
            + down(caller, FunctionDescriptor.of(JAVA_LONG, ADDRESS)).invoke(stub));
    }

    public static void main(String[] args) throws Throwable {
        System.out.println(down("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS)).invoke(ARENA.allocateFrom("seven..")));
        System.out.println(down("low_byte", FunctionDescriptor.of(JAVA_BYTE, JAVA_INT)).invoke(0x1ff));
        System.out.println(down("is_odd", FunctionDescriptor.of(JAVA_BOOLEAN, JAVA_INT)).invoke(0x102));
        System.out.println(down("halve", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT)).invoke(-3f));
        var many = LINKER.upcallStub(down("many", MANY), MANY, ARENA);
        System.out.println(down("call_many", FunctionDescriptor.of(JAVA_DOUBLE, ADDRESS)).invoke(many));

        var text = ARENA.allocate(64);
        down("snprintf", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_DOUBLE),
            Linker.Option.firstVariadicArg(3)).invoke(text, 64L, ARENA.allocateFrom("%d and %.2f"), -4, 2.5);
        System.out.println(text.getString(0));

        structure("swap_longs", "call_longs", ARENA.allocateFrom(JAVA_LONG, 3, 4), JAVA_LONG, JAVA_LONG);
        structure("swap_doubles", "call_doubles", ARENA.allocateFrom(JAVA_DOUBLE, 3, 4), JAVA_DOUBLE, JAVA_DOUBLE);
        structure("swap_mixed", "call_mixed", ARENA.allocateFrom(JAVA_DOUBLE, 3, 0), JAVA_DOUBLE, JAVA_LONG);
        structure("rotate", "call_large", ARENA.allocateFrom(JAVA_LONG, 3, 4, 5), JAVA_LONG, JAVA_LONG, JAVA_LONG);

        var errno = Linker.Option.captureCallState("errno");
        var state = ARENA.allocate(Linker.Option.captureStateLayout());
        down("fail_with", FunctionDescriptor.of(JAVA_INT, JAVA_INT), errno).invoke(state, 42);
        int[] numbers = {1, 2, 3, 4}, stateOnHeap = {0};
        down("fail_with", FunctionDescriptor.of(JAVA_INT, JAVA_INT), errno, Linker.Option.critical(true))
            .invoke(MemorySegment.ofArray(stateOnHeap), 43);
        down("square_all", FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT), Linker.Option.critical(true))
            .invoke(MemorySegment.ofArray(numbers).asSlice(4), 2);
        System.out.println(state.get(JAVA_INT, 0) + " " + stateOnHeap[0] + " " + Arrays.toString(numbers));

        var toInt = ADDRESS.withTargetLayout(JAVA_INT);
        var qsort = down("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
        var shared = Arena.ofShared();
        var unsorted = shared.allocateFrom(JAVA_INT, 3, 1, 4, 2);
        qsort.invoke(unsorted, 4L, 4L, up("compare", FunctionDescriptor.of(JAVA_INT, toInt, toInt), shared));
        System.out.println(Arrays.toString(unsorted.toArray(JAVA_INT)));

        var stubs = new ArrayList<MemorySegment>();
        while (stubs.size() < 200) stubs.add(up("noteThread", FunctionDescriptor.ofVoid(), shared));
        down("call_on_new_thread", FunctionDescriptor.ofVoid(ADDRESS)).invoke(stubs.getLast());
        Thread caller = CALLERS.getFirst();
        System.out.println("one daemon, now ended: " + (caller == CALLERS.get(1) && caller.isDaemon() && !caller.isAlive()));

        var reader = new Thread(() -> {
            try {
                while (true) unsorted.get(JAVA_INT, 0);
            } catch (IllegalStateException e) {
                System.out.println(e.getMessage());
            }
        });
        reader.start();
        shared.close();
        reader.join();
    }
}
// @min-jdk 25
// @flags --enable-native-access=ALL-UNNAMED
// @stress 2000
