// An access to a mapped file that has shrunk throws InternalError, then or soon after, and the mapping stays usable.
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;

public class TruncatedMapping {
    static final int SIZE = 1 << 20;
    static long sum;

    static void expect(String label, Runnable access) {
        try {
            access.run();
            for (int i = 0; i < 100; i++) Thread.sleep(1);
            System.out.println(label + ": nothing");
        } catch (InternalError | InterruptedException e) {
            System.out.println(label + ": " + e.getClass().getName());
        }
    }

    static void scan(ByteBuffer buffer) {
        for (int i = 0; i < SIZE; i += 64) sum += buffer.getLong(i);
    }

    public static void main(String[] args) throws Exception {
        Path path = Files.write(Path.of("mapped"), new byte[SIZE]);
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer shared = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE).put(0, (byte) 7);
            ByteBuffer readOnly = file.map(FileChannel.MapMode.READ_ONLY, 0, SIZE);
            ByteBuffer own = file.map(FileChannel.MapMode.PRIVATE, 0, SIZE);
            for (int i = 0; i < 20; i++) scan(readOnly);
            file.truncate(100);
            expect("read", () -> shared.get(SIZE / 2));
            expect("read again", () -> shared.get(SIZE / 2));
            expect("write", () -> shared.putInt(SIZE / 2, 1));
            expect("private", () -> own.getLong(SIZE / 2));
            expect("copy", () -> readOnly.get(0, new byte[SIZE]));
            expect("hot loop", () -> scan(readOnly));
            expect("what is left", () -> System.out.println(readOnly.get(0)));
            file.write(ByteBuffer.wrap(new byte[] {9}), SIZE - 1);
            shared.put(SIZE / 2, (byte) 8);
            System.out.println("grown again: " + readOnly.get(SIZE / 2) + " " + own.get(SIZE / 2) + " " + readOnly.get(SIZE - 1));
        }
    }
}
