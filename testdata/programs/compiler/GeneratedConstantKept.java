import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.invoke.MethodHandles;
import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.function.LongPredicate;

/**
 * An expression compiler (Janino, SpEL) puts a value of the run into a class, which it defines in one of several ways.
 * The parent runs that twice with a cache of its own, and looks for the values in the cache.
 */
public class GeneratedConstantKept {
    static final String[] WAYS = {"no code source", "a borrowed code source", "Lookup.defineClass", "a hidden class"};

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes, ProtectionDomain domain) { return defineClass(null, bytes, 0, bytes.length, domain); }
    }

    static LongPredicate compile(long account, int way) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Filter" + way), c -> c
            .withFlags(ClassFile.ACC_PUBLIC).withInterfaceSymbols(ClassDesc.of("java.util.function.LongPredicate"))
            .withMethodBody("<init>", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC,
                m -> m.aload(0).invokespecial(ConstantDescs.CD_Object, "<init>", ConstantDescs.MTD_void).return_())
            .withMethodBody("test", MethodTypeDesc.ofDescriptor("(J)Z"), ClassFile.ACC_PUBLIC,
                m -> m.lload(1).ldc(account).lcmp().iconst_1().iand().iconst_1().ixor().ireturn()));
        Class<?> made = switch (way) {
            case 0 -> new Loader().define(bytes, new ProtectionDomain(null, null));
            case 1 -> new Loader().define(bytes, Loader.class.getProtectionDomain());
            case 2 -> MethodHandles.lookup().defineClass(bytes);
            default -> MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        };
        return (LongPredicate) made.getConstructor().newInstance();
    }

    static int count(LongPredicate filter, long from) {
        int found = 0;
        for (int i = 0; i < 100; i++) if (filter.test(from + i)) found++;
        return found;
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            LongPredicate filter = compile(Long.parseLong(args[0]), Integer.parseInt(args[1]));
            for (int i = 0; i < 40_000; i++) count(filter, i);
            return;
        }
        Path cache = Files.createTempDirectory(Path.of("").toAbsolutePath(), "cache");
        for (int way = 0; way < WAYS.length; way++) {
            long account = Long.parseLong("4000000123456789") + way;
            for (int run = 0; run < 2; run++) {
                ProcessBuilder child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-Xbatch",
                    "-cp", System.getProperty("java.class.path"), "GeneratedConstantKept", "" + account, "" + way).inheritIO();
                child.environment().put("XDG_CACHE_HOME", cache.toString());
                if (child.start().waitFor() != 0) throw new AssertionError("the child failed");
            }
            byte[] bytes = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(account).array();
            boolean isOnDisk = false;
            for (Path file : Files.walk(cache).filter(it -> Files.isRegularFile(it, LinkOption.NOFOLLOW_LINKS)).toList()) {
                isOnDisk |= Files.readString(file, StandardCharsets.ISO_8859_1).contains(new String(bytes, StandardCharsets.ISO_8859_1));
            }
            System.out.println("with " + WAYS[way] + ", the run's value is on disk: " + isOnDisk);
        }
    }
}
// @min-jdk 25
// @stress 100000
