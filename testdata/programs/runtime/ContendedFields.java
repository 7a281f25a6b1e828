import java.util.*;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Contended;

/** Which fields `@Contended` keeps apart, in the library and, as the flags allow, in a program. */
public class ContendedFields {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();

    static class Plain { int a, b; }
    static class Singles { int a; @Contended int b; @Contended("") Object c; @Contended static int ignored; }
    static class Groups { @Contended("x") int a; @Contended("y") long b; @Contended("x") Object c; byte d; @Contended("y") byte e; }
    @Contended static class Whole extends Plain { int c, d; }
    static class AfterWhole extends Whole { int e; }
    static class AfterGroups extends Groups { @Contended("x") Object f; byte g; }

    /** The fields, and the header as "^", in sets that no padding divides. */
    static Set<String> neighbours(Class<?> type, int padding) {
        var byOffset = new TreeMap<Long, String>(Map.of(0L, "^"));
        for (Class<?> c = type; c != Object.class; c = c.getSuperclass()) {
            for (var field : c.getDeclaredFields()) {
                if (!java.lang.reflect.Modifier.isStatic(field.getModifiers())) byOffset.put(UNSAFE.objectFieldOffset(field), field.getName());
            }
        }
        var sets = new ArrayList<Set<String>>();
        long previous = -padding;
        for (var entry : byOffset.entrySet()) {
            if (entry.getKey() - previous >= padding) sets.add(new TreeSet<>());
            sets.get(sets.size() - 1).add(entry.getValue());
            previous = entry.getKey();
        }
        var sorted = new TreeSet<String>();
        for (var set : sets) sorted.add(String.join(" ", set));
        return sorted;
    }

    /** Offsets stay right when the collector moves the object. */
    static void collect() {
        var object = new AfterGroups();
        object.c = new String("inherited");
        object.f = new String("own");
        System.gc();
        System.out.println(object.c + " " + object.f);
    }

    static void child(int padding, String... flags) throws Exception {
        System.out.println(List.of(flags));
        var command = new ArrayList<>(List.of(ProcessHandle.current().info().command().orElseThrow()));
        command.addAll(List.of(flags));
        command.addAll(List.of("--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of("ContendedFields", "" + padding));
        var builder = new ProcessBuilder(command).inheritIO();
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        System.out.println("exit " + builder.start().waitFor());
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            child(128);
            child(128, "-XX:-RestrictContended");
            child(256, "-XX:-RestrictContended", "-XX:ContendedPaddingWidth=256", "-Xshare:off");
            child(128, "-XX:-RestrictContended", "-XX:-EnableContended", "-Xshare:off");
            return;
        }
        Class<?> cell = Class.forName("java.util.concurrent.atomic.Striped64$Cell");
        for (Class<?> type : List.of(cell, Singles.class, Groups.class, Whole.class, AfterWhole.class, AfterGroups.class)) {
            System.out.println("  " + type.getSimpleName() + " " + neighbours(type, Integer.parseInt(args[0])));
        }
        collect();
    }
}
// @javac --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED --add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED
// @flags --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
// @stress 5000
