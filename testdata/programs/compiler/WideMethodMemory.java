import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.invoke.MethodHandles;
import java.nio.file.*;
import java.util.function.Consumer;

/**
 * Generated numeric code, such as an FFT kernel: "int v0 = a[0] + 1; ... a[0] = v0; ...", with 800 variables.
 * Each bounds check needs the state of every live variable, and the compiler's memory must not grow with that product.
 */
public class WideMethodMemory {
    static final int VARIABLES = 800, STORES = 2000;

    public static void main(String[] args) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Kernel"), c -> c
            .withInterfaceSymbols(ClassDesc.of("java.util.function.Consumer"))
            .withMethodBody("<init>", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC,
                m -> m.aload(0).invokespecial(ConstantDescs.CD_Object, "<init>", ConstantDescs.MTD_void).return_())
            .withMethodBody("accept", MethodTypeDesc.ofDescriptor("(Ljava/lang/Object;)V"), ClassFile.ACC_PUBLIC, m -> {
                m.aload(1).checkcast(ConstantDescs.CD_int.arrayType()).astore(1);
                for (int i = 0; i < VARIABLES; i++) m.aload(1).sipush(i).iaload().iconst_1().iadd().istore(2 + i);
                for (int i = 0; i < STORES; i++) m.aload(1).sipush(i).iload(2 + i % VARIABLES).iastore();
                m.return_();
            }));
        @SuppressWarnings("unchecked")
        Consumer<int[]> kernel = (Consumer<int[]>) MethodHandles.lookup().defineClass(bytes).getConstructor().newInstance();
        int[] data = new int[STORES];
        for (int i = 0; i < 50_000; i++) kernel.accept(data);
        System.out.println(data[0]);
        String peak = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(l -> l.startsWith("VmHWM")).findFirst().get();
        System.err.println(peak);
        System.out.println("peak resident memory is under 256 MB: " + (Long.parseLong(peak.replaceAll("\\D", "")) < 256 << 10));
    }
}
// @min-jdk 25
// @flags -Xbatch
// @stress 100000
