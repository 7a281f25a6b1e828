import java.lang.classfile.ClassFile;
import java.lang.constant.*;

/** Without verification, a class may have two members of one name and descriptor. */
public class UnverifiedDuplicates extends ClassLoader {
    public static void main(String[] args) throws Exception {
        byte[] file = ClassFile.of().build(ClassDesc.of("Twice"), type -> type
            .withField("f", ConstantDescs.CD_int, 0).withField("f", ConstantDescs.CD_int, 0));
        System.out.println(new UnverifiedDuplicates().defineClass("Twice", file, 0, file.length).getDeclaredFields().length);
    }
}
// @min-jdk 25
// @flags -Xverify:none
