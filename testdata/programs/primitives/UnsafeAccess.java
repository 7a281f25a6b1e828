import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.Callable;
import sun.misc.Unsafe;

/** Unsafe on fields, statics, arrays and raw memory. */
public class UnsafeAccess {
    static Unsafe u;
    static Object shared = "static";
    boolean z; byte b; char c; short s; int i = 5; long j; float f; double d; Object o;

    static long offset(String name) throws Exception {
        return u.objectFieldOffset(UnsafeAccess.class.getDeclaredField(name));
    }

    static void show(Callable<Object> action) {
        try {
            System.out.println(action.call());
        } catch (Throwable e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        var field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        u = (Unsafe) field.get(null);
        fields();
        memory();
        contention();
        for (Class<?> type : new Class<?>[] {Runnable.class, Number.class, int[].class, int.class, Class.class}) {
            show(() -> u.allocateInstance(type));
        }
        for (Class<?> type : new Class<?>[] {boolean[].class, char[].class, double[].class, String[].class, String.class}) {
            show(() -> u.arrayBaseOffset(type) + " " + u.arrayIndexScale(type));
        }
        show(() -> offset("shared"));
        show(() -> u.staticFieldOffset(UnsafeAccess.class.getDeclaredField("i")));
        show(() -> { u.throwException(new java.io.IOException("checked")); return null; });
        show(() -> u.getLoadAverage(new double[3], 2));
    }

    static void fields() throws Exception {
        var x = (UnsafeAccess) u.allocateInstance(UnsafeAccess.class);
        System.out.println(x.i);
        u.putBoolean(x, offset("z"), true);
        u.putByteVolatile(x, offset("b"), (byte) -2);
        u.putChar(x, offset("c"), '\ufffe');
        u.putShortVolatile(x, offset("s"), (short) -3);
        u.putOrderedInt(x, offset("i"), -4);
        u.putLongVolatile(x, offset("j"), Long.MIN_VALUE);
        u.putFloat(x, offset("f"), -0.5f);
        u.putDoubleVolatile(x, offset("d"), 1e300);
        System.out.println(x.z + " " + x.b + " " + (int) x.c + " " + x.s + " " + x.i + " " + x.j + " " + x.f + " " + x.d);
        System.out.println(u.getBooleanVolatile(x, offset("b")) + " " + u.getByte(x, offset("b")) + " "
            + (int) u.getCharVolatile(x, offset("c")) + " " + u.getShort(x, offset("s")) + " "
            + u.getFloatVolatile(x, offset("f")) + " " + u.getDouble(x, offset("d")));
        System.out.println(u.compareAndSwapInt(x, offset("i"), 0, 1) + " " + u.compareAndSwapInt(x, offset("i"), -4, 1)
            + " " + u.getAndAddLong(x, offset("j"), -1) + " " + u.getAndSetLong(x, offset("j"), 2) + " " + x.j);

        // The holder is old by now, so only the barrier keeps what is stored in it alive.
        System.gc();
        long o = offset("o");
        for (int round = 0; round < 3; round++) {
            Object young = new StringBuilder("young").append(round);
            if (round == 0) u.putObject(x, o, young);
            if (round == 1) u.getAndSetObject(x, o, young);
            if (round == 2) u.compareAndSwapObject(x, o, x.o, young);
            young = null;
            for (int n = 0; n < 2000; n++) shared = new byte[8000];
            System.out.println(u.getObjectVolatile(x, o) + " " + u.compareAndSwapObject(x, o, null, x));
        }
        var field = UnsafeAccess.class.getDeclaredField("shared");
        u.putObjectVolatile(u.staticFieldBase(field), u.staticFieldOffset(field), "replaced");
        System.out.println(shared);
    }

    static void memory() {
        long address = u.allocateMemory(32), base = Unsafe.ARRAY_BYTE_BASE_OFFSET;
        u.setMemory(address, 32, (byte) -1);
        u.putLong(address + 3, 0x0102030405060708L);
        address = u.reallocateMemory(address, 1 << 20);
        u.putIntVolatile(null, address + 13, 40);
        System.out.println(u.getAndAddInt(null, address + 13, 2) + " " + u.getIntVolatile(null, address + 13));
        u.copyMemory(address + 3, address + 1, 8);
        byte[] bytes = new byte[20];
        u.copyMemory(null, address, bytes, base + 1, 18);
        u.freeMemory(address);
        System.out.println(Arrays.toString(bytes) + " " + u.getInt(bytes, base + 3) + " " + u.getShort(bytes, base + 1));
        show(() -> { try { return u.allocateMemory(1L << 60); } catch (OutOfMemoryError e) { return "no memory"; } });

        for (ByteOrder order : new ByteOrder[] {ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN}) {
            for (ByteBuffer buffer : new ByteBuffer[] {ByteBuffer.allocate(64), ByteBuffer.allocateDirect(64)}) {
                buffer.order(order).put((byte) 1).putChar('\u8102').putShort((short) -300).putInt(-70000).putLong(1L << 33);
                System.out.println((int) buffer.getChar(1) + " " + buffer.getShort(3) + " " + buffer.getInt(2) + " " + buffer.getLong(6));
                buffer.clear().asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8});
                long[] longs = new long[3];
                short[] shorts = new short[8];
                buffer.asLongBuffer().get(longs);
                buffer.asShortBuffer().get(shorts);
                System.out.println(Arrays.toString(longs) + Arrays.toString(shorts));
            }
        }
    }

    static void contention() throws Exception {
        var x = new UnsafeAccess();
        long i = offset("i"), j = offset("j");
        Thread[] threads = new Thread[4];
        for (int n = 0; n < threads.length; n++) {
            threads[n] = new Thread(() -> {
                for (int round = 0; round < 20000; round++) {
                    u.getAndAddInt(x, i, 1);
                    for (long seen = 0; !u.compareAndSwapLong(x, j, seen, seen + 2); ) seen = u.getLongVolatile(x, j);
                }
            });
            threads[n].start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(x.i + " " + x.j);
    }
}
