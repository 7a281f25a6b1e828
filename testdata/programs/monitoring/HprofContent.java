import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.*;
import java.util.zip.GZIPInputStream;

/** Reads dumps back: the values of planted objects, their roots and stacks, and what happens to existing files. */
public class HprofContent {
    static class Base { long wide = 0x1122334455667788L; }
    static class Planted extends Base { short small = -2; char[] text = "planted".toCharArray(); double real = 1.5; }
    static class Local {}
    static class Garbage {}

    static Planted[] kept = new Planted[30_000];
    static int[] large = new int[400_000];

    record Field(String name, int type) {}
    record ClassDump(long superclass, List<Field> fields, Map<String, Long> statics) {}
    record Item(long classId, int type, ByteBuffer body) {}

    final Map<Long, String> strings = new HashMap<>(), classNames = new HashMap<>(), frames = new HashMap<>();
    final Map<Long, ClassDump> classes = new HashMap<>();
    final Map<Long, Item> items = new HashMap<>();
    final Map<Integer, List<String>> stacks = new HashMap<>();
    final Map<Long, String> variables = new HashMap<>();

    static int size(int type) { return new int[] {0, 0, 8, 0, 1, 2, 4, 8, 1, 2, 4, 8}[type]; }

    static long value(ByteBuffer in, int type) {
        return switch (size(type)) { case 1 -> in.get(); case 2 -> in.getShort(); case 4 -> in.getInt(); default -> in.getLong(); };
    }

    static ByteBuffer take(ByteBuffer in, int length) {
        ByteBuffer part = in.slice(in.position(), length);
        in.position(in.position() + length);
        return part;
    }

    HprofContent(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes).position(31);
        while (in.hasRemaining()) {
            int tag = in.get();
            in.getInt();
            ByteBuffer body = take(in, in.getInt());
            switch (tag) {
                case 1 -> strings.put(body.getLong(), java.nio.charset.StandardCharsets.UTF_8.decode(body).toString());
                case 2 -> classNames.put(body.getLong(4), strings.get(body.getLong(16)));
                case 4 -> frames.put(body.getLong(), strings.get(body.getLong()));
                case 5 -> {
                    var stack = stacks.computeIfAbsent(body.getInt(4), thread -> new ArrayList<>());
                    for (body.position(12); body.hasRemaining(); ) stack.add(frames.get(body.getLong()));
                }
                case 0x1c -> { while (body.hasRemaining()) readItem(body); }
            }
        }
    }

    void readItem(ByteBuffer in) {
        int tag = in.get() & 0xff;
        long id = in.getLong();
        switch (tag) {
            case 0xff, 5 -> {}
            case 1, 2, 8 -> in.getLong();
            case 3 -> {
                int thread = in.getInt(), depth = in.getInt();
                if (depth >= 0) variables.put(id, stacks.get(thread).get(depth));
            }
            case 0x20 -> {
                var dump = new ClassDump(in.getLong(in.position() + 4), new ArrayList<>(), new HashMap<>());
                take(in, 58);
                for (int n = in.getChar(); n > 0; n--) dump.statics.put(strings.get(in.getLong()), value(in, in.get()));
                for (int n = in.getChar(); n > 0; n--) dump.fields.add(new Field(strings.get(in.getLong()), in.get()));
                classes.put(id, dump);
            }
            case 0x21 -> { in.getInt(); items.put(id, new Item(in.getLong(), 0, take(in, in.getInt()))); }
            case 0x22 -> { int length = (int) in.getLong(); items.put(id, new Item(in.getLong(), 2, take(in, length * 8))); }
            case 0x23 -> { int length = (int) in.getLong(), type = in.get(); items.put(id, new Item(0, type, take(in, length * size(type)))); }
            default -> throw new AssertionError("tag " + tag);
        }
    }

    Map<String, Long> fields(long id) {
        var values = new TreeMap<String, Long>();
        ByteBuffer body = items.get(id).body.duplicate();
        for (ClassDump type = classes.get(items.get(id).classId); type != null; type = classes.get(type.superclass))
            for (Field field : type.fields) values.put(field.name, value(body, field.type));
        if (body.hasRemaining()) throw new AssertionError("the fields do not fill the instance");
        return values;
    }

    List<Long> instances(String name) {
        var found = new ArrayList<Long>();
        items.forEach((id, item) -> { if (name.equals(classNames.get(item.classId))) found.add(id); });
        return found;
    }

    void describe() {
        long main = classNames.entrySet().stream().filter(it -> it.getValue().equals("HprofContent")).findAny().get().getKey();
        Map<String, Long> statics = classes.get(main).statics;
        ByteBuffer array = items.get(statics.get("kept")).body;
        Map<String, Long> planted = fields(array.getLong(array.limit() - 8));
        System.out.println(instances("HprofContent$Planted").size() + " planted, " + instances("HprofContent$Garbage").size() + " garbage");
        System.out.printf("%x %d %s %s%n", planted.get("wide"), planted.get("small"), Double.longBitsToDouble(planted.get("real")),
                items.get(planted.get("text")).body.asCharBuffer());
        System.out.println("the large array ends in " + items.get(statics.get("large")).body.getInt(4 * 399_999));
        System.out.println("a variable of " + variables.get(instances("HprofContent$Local").get(0)));
        System.out.println("every class is there: " + items.values().stream().allMatch(it -> it.classId == 0 || classes.containsKey(it.classId)));
    }

    static void plant() {
        kept[0] = new Planted();
        kept[kept.length - 1] = new Planted();
        large[large.length - 1] = 77;
        new Garbage().hashCode();
    }

    public static void main(String[] args) throws Exception {
        plant();
        Local local = new Local();
        if (args.length > 0) System.out.println(new long[100_000_000].length);
        var bean = ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class);
        if (args.length == 0) {
            bean.dumpHeap("a.hprof", true);
            long size = Files.size(Path.of("a.hprof"));
            System.out.println(PosixFilePermissions.toString(Files.getPosixFilePermissions(Path.of("a.hprof"))));
            try { bean.dumpHeap("a.hprof", true); } catch (IOException e) { System.out.println("refused: " + e.getMessage().contains("File exists")); }
            System.out.println("unchanged: " + (size == Files.size(Path.of("a.hprof"))));
            new HprofContent(Files.readAllBytes(Path.of("a.hprof"))).describe();

            Files.createDirectory(Path.of("dumps"));
            Process child = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-Xmx32m",
                    "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=dumps", "-XX:HeapDumpGzipLevel=1",
                    "-cp", System.getProperty("java.class.path"), "HprofContent", "fail").redirectErrorStream(true).start();
            child.getInputStream().readAllBytes();
            try (var in = new GZIPInputStream(new FileInputStream("dumps/java_pid" + child.pid() + ".hprof.gz"))) {
                new HprofContent(in.readAllBytes()).describe();
            }
        }
        java.lang.ref.Reference.reachabilityFence(local);
    }
}
// @stress 100000
