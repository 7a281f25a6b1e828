// Modules made at run time: readability, exports, services, refused layers and unloading (JVMS 5.3.6, 5.4.4).
import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;

public class ModuleLayers {
    // The loader renames ModuleLayers$lib_Api to modular.demo.lib.Api, and so on.
    public static class lib_Api implements Callable<Object> { public Object call() { return "the library"; } }
    public static class app_Main implements Callable<Object> { public Object call() { return new lib_Api().call(); } }

    static class Renaming extends ClassLoader {
        Renaming() { super("renaming", ModuleLayers.class.getClassLoader()); }

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            String file = name.replace("modular.demo.", "ModuleLayers$").replace('.', '_') + ".class";
            try (var in = ModuleLayers.class.getResourceAsStream(file)) {
                String content = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
                content = content.replace("ModuleLayers$lib_", "modular/demo/lib/").replace("ModuleLayers$app_", "modular/demo/app/");
                return defineClass(name, content.getBytes(StandardCharsets.ISO_8859_1), 0, content.length());
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }

        @Override protected Class<?> findClass(String module, String name) {
            try { return findClass(name); } catch (ClassNotFoundException e) { return null; }
        }
    }

    static final String LIB = "modular.demo.lib", APP = "modular.demo.app";

    static ModuleDescriptor.Builder lib() { return ModuleDescriptor.newModule("lib").version("1.2").packages(Set.of(LIB)); }
    static ModuleDescriptor.Builder app() { return ModuleDescriptor.newModule("app").exports(APP); }

    public static void main(String[] args) throws Exception {
        attempt("exported", () -> run(layer(new Renaming(), lib().exports(LIB), app().requires("lib"))));
        attempt("to app", () -> run(layer(new Renaming(), lib().exports(LIB, Set.of("app")), app().requires("lib"))));
        attempt("to another", () -> run(layer(new Renaming(), lib().exports(LIB, Set.of("other")), app().requires("lib"))));
        attempt("not read", () -> run(layer(new Renaming(), lib().exports(LIB), app())));
        attempt("open", () -> run(layer(new Renaming(), ModuleDescriptor.newOpenModule("lib").packages(Set.of(LIB)), app().requires("lib"))));
        attempt("granted later", () -> {
            var layer = layer(new Renaming(), lib(), app());
            Module lib = layer.layer().findModule("lib").get(), app = layer.layer().findModule("app").get();
            return run(layer.addReads(app, lib).addExports(lib, LIB, app));
        });
        attempt("unnamed library", () -> run(layer(new Renaming(), app())));
        attempt("unnamed library, read", () -> {
            var layer = layer(new Renaming(), app());
            Module app = layer.layer().findModule("app").get();
            return run(layer.addReads(app, app.getClassLoader().getUnnamedModule()));
        });
        attempt("unnamed user", () -> call(layer(new Renaming(), lib()).layer().findLoader("lib").loadClass(APP + ".Main")));
        attempt("service", () -> {
            var layer = layer(new Renaming(), lib().provides(Callable.class.getName(), List.of(LIB + ".Api"))).layer();
            Callable<?> provider = ServiceLoader.load(layer, Callable.class).findFirst().get();
            return provider.call() + " in " + provider.getClass().arrayType().getModule();
        });
        attempt("cast", () -> (Runnable) layer(new Renaming(), lib().exports(LIB)).layer().findLoader("lib").loadClass(LIB + ".Api").getConstructor().newInstance());

        ClassLoader used = new Renaming(), early = new Renaming();
        layer(used, lib());
        early.loadClass(LIB + ".Api");
        attempt("same module twice", () -> layer(used, lib()));
        attempt("same package twice", () -> layer(used, ModuleDescriptor.newModule("rival").packages(Set.of(LIB))));
        attempt("package in use", () -> layer(early, lib()));
        attempt("java.* package", () -> layer(used, ModuleDescriptor.newModule("fake").packages(Set.of("java.fake"))));

        System.gc();
        attempt("kept by its loader", () -> used.loadClass(LIB + ".Api").getModule());
        WeakReference<Module> module = usedModule();
        for (int i = 0; i < 10 && module.get() != null; i++) System.gc();
        System.out.println("unloaded: " + (module.get() == null));
        attempt("after unloading", () -> run(layer(new Renaming(), lib(), app().requires("lib"))));
    }

    static WeakReference<Module> usedModule() throws Exception {
        var layer = layer(new Renaming(), lib().exports(LIB, Set.of("app")), app().requires("lib"));
        run(layer);
        return new WeakReference<>(layer.layer().findModule("lib").get());
    }

    static Object run(ModuleLayer.Controller layer) throws Exception { return call(layer.layer().findLoader("app").loadClass(APP + ".Main")); }

    static Object call(Class<?> c) throws Exception { return ((Callable<?>) c.getConstructor().newInstance()).call(); }

    static ModuleLayer.Controller layer(ClassLoader loader, ModuleDescriptor.Builder... builders) {
        Set<ModuleReference> all = Arrays.stream(builders).map(it -> new ModuleReference(it.build(), null) {
            @Override public ModuleReader open() { throw new UnsupportedOperationException(); }
        }).collect(Collectors.toSet());
        ModuleFinder finder = new ModuleFinder() {
            public Set<ModuleReference> findAll() { return all; }
            public Optional<ModuleReference> find(String name) { return all.stream().filter(it -> it.descriptor().name().equals(name)).findAny(); }
        };
        List<String> roots = all.stream().map(it -> it.descriptor().name()).toList();
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), roots);
        return ModuleLayer.defineModules(configuration, List.of(ModuleLayer.boot()), name -> loader);
    }

    static void attempt(String label, Callable<Object> work) {
        String outcome;
        try {
            outcome = String.valueOf(work.call());
        } catch (Exception | LinkageError e) {
            outcome = e.toString();
        }
        System.out.println(label + ": " + outcome.replaceAll(" @(0x)?\\p{XDigit}+", " @"));
    }
}
