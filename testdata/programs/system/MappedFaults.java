// Each kind of access to a missing page throws, cold or hot, in the thread that made it, and spoils nothing else.
import java.lang.invoke.*;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.*;
import java.util.function.Consumer;

public class MappedFaults {
    static final int SIZE = 1 << 20;
    static final VarHandle INT = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    static final VarHandle LONG = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    static final int[] TABLE = new int[256];
    static long sum;

    static class Unrelated { static final String NAME = String.valueOf(7); }

    static String outcome(Runnable access) {
        try {
            access.run();
            for (int i = 0; i < 5; i++) Thread.sleep(1);
            return "nothing";
        } catch (InternalError | InterruptedException e) {
            return e.getClass().getSimpleName();
        }
    }

    static String coldAndHot(Consumer<ByteBuffer> access, ByteBuffer map, ByteBuffer sound) {
        String cold = outcome(() -> access.accept(map));
        for (int i = 0; i < 20_000; i++) access.accept(sound);
        return cold + ", " + outcome(() -> access.accept(map));
    }

    public static void main(String[] args) throws Exception {
        Map<String, Consumer<ByteBuffer>> accesses = new LinkedHashMap<>();
        accesses.put("byte as an index", it -> sum += TABLE[it.get(8) & 0xff]);
        accesses.put("double", it -> sum += (long) it.getDouble(8));
        accesses.put("put", it -> it.putLong(8, sum));
        accesses.put("volatile put", it -> INT.setVolatile(it, 8, 1));
        accesses.put("loop of gets", it -> { for (int i = 0; i < 200; i++) sum += it.get(i); });
        accesses.put("loop of puts", it -> { for (int i = 0; i < 200; i++) it.put(i, (byte) 1); });
        accesses.put("copy in", it -> it.put(0, new byte[300]));
        accesses.put("copy out", it -> it.get(0, new byte[300]));
        accesses.put("swapping copy", it -> it.asLongBuffer().get(0, new long[40]));

        ByteBuffer sound = ByteBuffer.allocateDirect(SIZE);
        try (FileChannel file = FileChannel.open(Files.write(Path.of("mapped"), new byte[SIZE]), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer map = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            file.truncate(0);
            accesses.forEach((name, access) -> System.out.println(name + ": " + coldAndHot(access, map, sound)));

            // HotSpot crashes on an atomic update, so these print nothing unless they fail.
            if (System.getProperty("java.vm.name").contains("ijen")) {
                List<Consumer<ByteBuffer>> updates = List.of(
                    it -> sum += (boolean) LONG.compareAndSet(it, 8, 0L, 1L) ? 1 : 0,
                    it -> sum += (int) INT.getAndAdd(it, 8, 1),
                    it -> sum += (long) LONG.getAndSet(it, 8, 1L),
                    it -> sum += (int) INT.getAndBitwiseOr(it, 8, 1));
                for (var update : updates) {
                    String both = coldAndHot(update, map, sound);
                    if (!both.equals("InternalError, InternalError")) System.out.println(both);
                }
            }

            System.out.println("before an initializer: " + outcome(() -> {
                accesses.get("put").accept(map);
                sum += Unrelated.NAME.length();
            }) + ", " + Unrelated.NAME);

            file.write(ByteBuffer.wrap(new byte[] {9}), 0);
            byte[] target = new byte[SIZE];
            Arrays.fill(target, (byte) 5);
            System.out.println("long copy: " + outcome(() -> map.get(0, target)) + ", leaving " + target[SIZE / 2]);
        }
    }
}
// @stress 5000
