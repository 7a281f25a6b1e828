import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;

/** Answers the `@requires` conditions of OpenJDK's tests, alike for ijen and for HotSpot, so that both run the same. */
public class Facts implements Callable<Map<String, String>> {
    static final String TRUE = """
        vm.gc.G1 vm.gc.Serial vm.flagless vm.continuations vm.hasJFR vm.jvmti vm.compiler1.enabled vm.compiler2.enabled
        vm.opt.final.ClassUnloading vm.opt.final.ClassUnloadingWithConcurrentMark vm.opt.final.EliminateAllocations
        vm.opt.final.UseCompressedOops vm.opt.final.TieredCompilation""";
    static final String FALSE = """
        vm.gc.Parallel vm.gc.Shenandoah vm.gc.Epsilon vm.gc.Z vm.gc.ZSinglegen vm.gc.ZGenerational
        vm.flightRecorder vm.jvmci vm.jvmci.enabled vm.emulatedClient
        vm.debug vm.hasSA vm.hasDTrace vm.rtm.cpu vm.rtm.compiler vm.rtm.os vm.cds vm.cds.custom.loaders
        vm.cds.default.archive.available vm.cds.nocoops.archive.available vm.cds.supports.aot.class.linking
        vm.cds.supports.aot.code.caching vm.cds.write.archived.java.heap vm.cds.archived.java.heap vm.graal.enabled
        jdk.hasLibgraal vm.libgraal.jit vm.musl vm.asan vm.ubsan container.support docker.support systemd.support
        jdk.containerized jdk.static java.enablePreview test.vm.gc.nvdimm""";

    public Map<String, String> call() throws Exception {
        Map<String, String> facts = new HashMap<>();
        for (String name : TRUE.split("\\s+")) facts.put(name, "true");
        for (String name : FALSE.split("\\s+")) facts.put(name, "false");
        boolean hasJmods = Files.isDirectory(Path.of(System.getProperty("java.home"), "jmods"));
        facts.put("jlink.packagedModules", "" + hasJmods);
        facts.put("jlink.runtime.linkable", "" + !hasJmods);
        facts.put("vm.flavor", "server");
        facts.put("vm.compMode", "Xmixed");
        facts.put("vm.bits", System.getProperty("sun.arch.data.model"));
        facts.put("vm.simpleArch", System.getProperty("os.arch").replace("amd64", "x64"));
        facts.put("vm.pageSize", "4096");
        facts.put("jdk.foreign.linker", "SYS_V");
        facts.put("release.implementor", System.getProperty("java.vendor"));
        String features = Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
            .filter(line -> line.startsWith("flags") || line.startsWith("Features")).findFirst().orElse(":");
        facts.put("vm.cpu.features", List.of(features.substring(features.indexOf(':') + 1).trim().split(" ")).toString());
        return facts;
    }
}
