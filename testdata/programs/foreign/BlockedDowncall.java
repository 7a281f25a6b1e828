import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;

/** A `critical` function that blocks keeps its array in place, and holds up neither other threads nor the exit. */
public class BlockedDowncall {
    static final Linker LINKER = Linker.nativeLinker();

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), type, options);
    }

    static final FunctionDescriptor TRANSFER = FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG);
    static final MethodHandle READ = function("read", TRANSFER, Linker.Option.critical(true));
    static final MethodHandle WRITE = function("write", TRANSFER, Linker.Option.critical(true));
    static final MethodHandle PIPE = function("pipe", FunctionDescriptor.of(JAVA_INT, ADDRESS), Linker.Option.critical(true));

    static Thread startReading(int descriptor, MemorySegment into) throws Exception {
        Thread reader = Thread.ofPlatform().daemon().start(() -> {
            try {
                long count = (long) READ.invokeExact(descriptor, into, 1L);
            } catch (Throwable e) {
                e.printStackTrace();
            }
        });
        Thread.sleep(300);
        return reader;
    }

    public static void main(String[] args) throws Throwable {
        // HotSpot waits for such a function for ever.
        if (System.getProperty("java.vm.name").contains("ijen")) {
            blockReaders();
        }
        System.out.println("main ends");
    }

    static void blockReaders() throws Throwable {
        int[] ends = new int[2];
        PIPE.invoke(MemorySegment.ofArray(ends));
        byte[] received = new byte[1];
        Thread reader = startReading(ends[0], MemorySegment.ofArray(received));
        System.gc();
        WRITE.invoke(ends[1], MemorySegment.ofArray(new byte[] {42}), 1L);
        reader.join();
        if (received[0] != 42) throw new AssertionError("received " + received[0]);

        startReading(ends[0], Arena.global().allocate(1));
        System.gc();
        startReading(ends[0], MemorySegment.ofArray(received));
    }
}
// @min-jdk 25
// @flags --enable-native-access=ALL-UNNAMED
// @stress 20000
