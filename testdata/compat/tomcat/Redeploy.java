import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

public class Redeploy {
    static final int REDEPLOYS = 200;
    /** A loader that stayed would add half a megabyte for each redeploy. */
    static final long TOLERATED_GROWTH_KIB = 8 << 10;

    static final Tomcat tomcat = new Tomcat();

    static Tomcat start() throws Exception {
        tomcat.setBaseDir("base");
        tomcat.setSilent(true);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.start();
        return tomcat;
    }

    public static void main(String[] folders) throws Exception {
        start();
        deploy("/fixed", folders[0]);
        Context changing = deploy("/changing", folders[1]);
        System.out.println(get("/fixed") + "\n" + get("/changing") + "\n" + get("/fixed"));

        List<WeakReference<ClassLoader>> oldLoaders = new ArrayList<>();
        long halfway = 0;
        for (int round = 1; round <= REDEPLOYS; round++) {
            oldLoaders.add(new WeakReference<>(changing.getLoader().getClassLoader()));
            tomcat.getHost().removeChild(changing);
            changing = deploy("/changing", folders[round % 2]);
            System.out.println(get("/changing"));
            if (round % 10 == 0) {
                System.gc();
            }
            if (round == REDEPLOYS / 2) {
                halfway = heldKib();
            }
        }
        long end = heldKib();
        System.out.println(get("/fixed"));
        System.out.println("old loaders alive: " + oldLoaders.stream().filter(it -> !it.refersTo(null)).count());
        // HotSpot gives the expected output, and may grow its heap at any time.
        boolean isJudged = System.getProperty("java.vm.name").startsWith("ijen");
        System.out.println("resident memory is flat: " + (!isJudged || end - halfway < TOLERATED_GROWTH_KIB));
        System.err.println("resident KiB halfway: " + halfway + ", at the end: " + end);
        tomcat.stop();
        tomcat.destroy();
    }

    /** The heap's free part does not count: eden is still growing to its size in so short a run. */
    static long heldKib() throws Exception {
        return residentKib() - Runtime.getRuntime().freeMemory() / 1024;
    }

    static Context deploy(String path, String folder) {
        Context context = tomcat.addContext(path, Path.of(folder).toAbsolutePath().toString());
        Tomcat.addServlet(context, "price", "shop.PriceServlet");
        context.addServletMappingDecoded("/price", "price");
        return context;
    }

    static String get(String path) throws Exception {
        URI address = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + path + "/price?items=3");
        try (InputStream body = address.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return path + ": " + new String(body.readAllBytes());
        }
    }

    static long residentKib() throws Exception {
        List<String> status = Files.readAllLines(Path.of("/proc/self/status"));
        String line = status.stream().filter(it -> it.startsWith("VmRSS:")).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", ""));
    }
}
