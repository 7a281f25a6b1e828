// Files through libjava and libnio: streams, channels, locks, mappings, attributes, watching, and errors from errno.
import static java.nio.file.StandardOpenOption.*;

import java.io.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.util.concurrent.Callable;

public class FileChannels {
    static void show(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (Exception e) {
            System.out.println(e.toString().replace(Path.of("").toAbsolutePath() + "/", ""));
        }
    }

    public static void main(String[] args) throws Exception {
        try (var file = new RandomAccessFile("random", "rw")) {
            file.writeLong(0x0102030405060708L);
            file.write(new byte[20_000]);
            file.seek(2);
            System.out.println(file.readShort() + " " + file.length());
        }
        show(() -> new FileInputStream("absent"));
        show(() -> new FileOutputStream("."));
        show(() -> new File("random/below").createNewFile());

        Path data = Path.of("data");
        try (var channel = FileChannel.open(data, CREATE, READ, WRITE); var lock = channel.lock()) {
            channel.write(new ByteBuffer[] {ByteBuffer.wrap("gather ".getBytes()), ByteBuffer.allocateDirect(3).put("ing".getBytes()).flip()});
            show(channel::tryLock);
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 12);
            mapped.put(6, (byte) '-').putShort(10, (short) 0x2121);
            mapped.force();
            try (var copy = FileChannel.open(Path.of("copy"), CREATE_NEW, WRITE)) {
                System.out.println(channel.transferTo(0, 100, copy) + " " + lock.isValid());
            }
        }
        show(() -> Files.readString(Path.of("copy")));
        try (var channel = AsynchronousFileChannel.open(data)) {
            show(() -> channel.read(ByteBuffer.allocate(100), 4).get());
        }

        Files.setPosixFilePermissions(data, PosixFilePermissions.fromString("rw-r-----"));
        Files.setLastModifiedTime(data, FileTime.fromMillis(1_000_000_000_000L));
        Path link = Files.createSymbolicLink(Path.of("link"), data);
        var attributes = Files.readAttributes(link, PosixFileAttributes.class);
        System.out.println(PosixFilePermissions.toString(attributes.permissions()) + " " + attributes.lastModifiedTime() + " "
                + attributes.size() + " " + Files.readSymbolicLink(link) + " " + Files.isSameFile(link, data));
        show(() -> Files.createDirectory(data));
        show(() -> Files.size(Path.of("absent")));
        show(() -> Files.list(data));

        Path folder = Files.createDirectories(Path.of("a/b"));
        try (var watcher = FileSystems.getDefault().newWatchService()) {
            folder.register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            Files.move(Path.of("copy"), folder.resolve("moved"));
            show(() -> watcher.take().pollEvents().get(0).context());
        }
        show(() -> { Files.delete(folder); return "deleted"; });
        show(() -> Files.walk(Path.of("a")).sorted().toList());

        Thread.currentThread().interrupt();
        show(() -> FileChannel.open(data).read(ByteBuffer.allocate(1)));
    }
}
