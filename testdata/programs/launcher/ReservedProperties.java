import java.nio.ByteBuffer;

/** The properties through which the VM speaks to the library cannot be set with -D. */
public class ReservedProperties {
    static int statusWith(String... options) throws Exception {
        var builder = new ProcessBuilder(System.getProperty("java.home") + "/bin/java");
        builder.command().addAll(java.util.List.of(options));
        builder.command().add("-version");
        return builder.start().waitFor();
    }

    public static void main(String[] args) throws Exception {
        System.out.println(ByteBuffer.allocateDirect(1 << 20).capacity());
        for (String key : new String[] {"java.vm.name", "java.vm.specification.version", "jdk.debug", "jdk.module.pathway"}) {
            System.out.println(key + " is set: " + "mine".equals(System.getProperty(key)));
        }
        String libraries = System.getProperty("sun.boot.library.path");
        System.out.println("libraries are added: " + libraries.endsWith("/lib:mine"));
        System.out.println(statusWith("-Djdk.module.addmods.0=absent", "-Djdk.module.limitmods=absent"));
        System.out.println(statusWith("-Djava.ext.dirs=") + " " + statusWith("-Djava.ext.dirs=lib"));
        System.out.println(statusWith("--patch-module=java.base=a", "--patch-module=java.base=b"));
    }
}
// @flags -Dsun.nio.MaxDirectMemorySize=4k -Djava.vm.name=mine -Djava.vm.specification.version=mine -Djdk.debug=mine -Djdk.module.pathway=mine -Dsun.boot.library.path=mine
