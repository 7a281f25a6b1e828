// The launcher's options for modules and the boot loader. Each case starts this VM's own executable again.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

public class ModuleOptions {
    static final String HOME = System.getProperty("java.home");

    public static void main(String[] args) throws Exception {
        modulePath();
        patches();
        classPath();
    }

    static void modulePath() throws Exception {
        write("src/lib/module-info.java", "module lib { exports lib; provides Runnable with lib.inner.Job; }");
        write("src/lib/lib/Api.java", "package lib; public class Api { private static int x = 7; public static String name() { return \"original\"; } }");
        write("src/lib/lib/inner/Job.java", "package lib.inner; public class Job implements Runnable { public void run() { System.out.println(getClass().getModule()); } }");
        write("src/extra/module-info.java", "module extra { exports extra; }");
        write("src/extra/extra/Tool.java", "package extra; public class Tool {}");
        write("src/app/module-info.java", "module app { requires lib; uses Runnable; }");
        write("src/app/app/Main.java", """
            package app;
            public class Main {
                public static void main(String[] args) throws Exception {
                    switch (args[0]) {
                        case "api" -> System.out.println(lib.Api.name());
                        case "service" -> { for (Runnable job : java.util.ServiceLoader.load(Runnable.class)) job.run(); }
                        case "inner" -> new lib.inner.Job().run();
                        case "extra" -> System.out.println(new extra.Tool().getClass().getModule());
                        default -> {
                            var field = lib.Api.class.getDeclaredField("x");
                            System.out.println(field.trySetAccessible() ? field.get(null) : "closed");
                        }
                    }
                }
            }""");
        tool("javac -d mods --module-source-path src -m app,lib,extra --add-reads app=extra --add-exports lib/lib.inner=app");
        launch("-p mods -m app/app.Main api");
        launch("--module-path=mods --module app/app.Main service");
        launch("-p mods -m app/app.Main inner");
        launch("-p mods --add-exports lib/lib.inner=app -m app/app.Main inner");
        launch("-p mods -m app/app.Main extra");
        launch("-p mods --add-modules extra -m app/app.Main extra");
        launch("-p mods --add-modules extra --add-reads app=extra -m app/app.Main extra");
        launch("-p mods -m app/app.Main private");
        launch("-p mods --add-opens lib/lib=app -m app/app.Main private");
        launch("-p mods --add-modules lib -cp mods/app app.Main inner");
        launch("-p mods --add-modules lib --add-exports lib/lib.inner=ALL-UNNAMED -cp mods/app app.Main inner");
        launch("-p mods/app -m app/app.Main api");
    }

    static void patches() throws Exception {
        write("patch-src/lib/lib/Api.java", "package lib; public class Api { public static String name() { return \"patched\"; } }");
        write("patch-src/base/java/util/Added.java", "package java.util; public class Added {}");
        write("patch-src/base/java/util/Observer.java", "package java.util; public interface Observer { void patched(); }");
        write("patch-src/base/fresh/Added.java", "package fresh; public class Added {}");
        write("Probe.java", """
            public class Probe {
                public static void main(String[] args) throws Exception {
                    for (String name : args) {
                        try {
                            Class<?> c = Class.forName(name);
                            ClassLoader loader = c.getClassLoader();
                            Package p = c.getPackage();
                            System.out.println(c + " in " + c.getModule().getName() + " of " + (loader == null ? null : loader.getName())
                                + ", " + p + ", sealed " + p.isSealed() + ", listed " + java.util.List.of(Package.getPackages()).contains(p)
                                + (c.isInterface() ? ", " + c.getMethods()[0].getName() : ""));
                        } catch (ClassNotFoundException | SecurityException e) {
                            System.out.println(e);
                        }
                    }
                }
            }""");
        tool("javac -d probe Probe.java patch-src/lib/lib/Api.java");
        tool("javac -d base --patch-module java.base=patch-src/base patch-src/base/fresh/Added.java"
            + " patch-src/base/java/util/Added.java patch-src/base/java/util/Observer.java");
        Files.createDirectories(Path.of("patch"));
        Files.move(Path.of("probe/lib"), Path.of("patch/lib"));
        launch("-p mods --patch-module lib=patch -m app/app.Main api");
        launch("--patch-module java.base=base -cp probe Probe java.util.Added java.util.Observer fresh.Added");
        launch("--patch-module=java.logging=patch -cp probe Probe lib.Api");
        Files.createDirectories(Path.of("core/java/lang"));
        for (String file : List.of("Object.class", "Class.class", "Thread.class")) {
            Files.copy(Object.class.getResourceAsStream(file), Path.of("core/java/lang", file));
        }
        launch("--patch-module java.base=core -cp probe Probe java.lang.Thread");
        launch("--limit-modules java.base -cp probe Probe java.util.logging.Level");
        launch("-Xbootclasspath/a:base -cp probe Probe java.util.Added java.util.Observer fresh.Added");
    }

    static void classPath() throws Exception {
        write("manifest", "Sealed: true\nSpecification-Title: Tools\nSpecification-Version: 2.0\n");
        write("more/extra/Other.java", "package extra; public class Other {}");
        write("more/Custom.java", """
            public class Custom extends ClassLoader {
                public Custom(ClassLoader parent) { super("custom", parent); }
                @Override public Class<?> loadClass(String name) throws ClassNotFoundException {
                    System.out.println("the system loader is asked for ".concat(name));
                    return super.loadClass(name);
                }
            }""");
        tool("javac -d probe more/extra/Other.java more/Custom.java");
        tool("jar -c -f tools.jar -m manifest -C mods/extra extra");
        launch("-cp tools.jar:probe Probe extra.Tool extra.Other");
        launch("-Xbootclasspath/a:missing:tools.jar -Xbootclasspath/a:patch -cp probe Probe extra.Tool lib.Api extra.Other");
        launch("-p tools.jar --add-modules tools -cp probe Probe extra.Tool");
        launch("-Djava.system.class.loader=Custom -cp probe Probe Custom");
    }

    static void write(String name, String content) throws Exception {
        Path path = Path.of(name).toAbsolutePath();
        Files.createDirectories(path.getParent());
        Files.writeString(path, content);
    }

    static void tool(String line) throws Exception {
        String[] words = line.split(" ", 2);
        String output = run(HOME + "/bin/" + words[0], words[1]);
        if (!output.endsWith("exit 0")) throw new IllegalStateException(output);
    }

    static void launch(String arguments) throws Exception {
        System.out.println(arguments);
        String output = run(ProcessHandle.current().info().command().orElseThrow(), arguments);
        // Stack frames differ between releases, and HotSpot warns that a custom system loader disables its archive.
        output.lines().filter(line -> !line.startsWith("\t") && !line.contains("Archived non-system classes"))
            // ijen's diagnoses have tests of their own.
            .filter(line -> !line.matches("|error: .*| += (note|help): .*"))
            .forEach(line -> System.out.println("  " + line.replaceAll("@0x\\p{XDigit}+", "@")));
    }

    static String run(String program, String arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(arguments.split(" ")));
        command.add(0, program);
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("JAVA_HOME", HOME);
        Process process = builder.start();
        return new String(process.getInputStream().readAllBytes()) + "exit " + process.waitFor();
    }
}
