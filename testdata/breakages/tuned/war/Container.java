import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.catalina.startup.Tomcat;

/** Deploys a WAR and asks for its page. Whatever goes wrong is Tomcat's to log. */
public class Container {
    public static void main(String[] args) throws Exception {
        Files.createDirectories(Path.of("base/webapps"));
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("base");
        tomcat.setPort(0);
        tomcat.setAddDefaultWebXmlToWebapp(false);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.addWebapp("/shop", Path.of(args[0]).toAbsolutePath().toString());
        tomcat.start();
        URI page = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/shop/page");
        System.exit(((HttpURLConnection) page.toURL().openConnection(Proxy.NO_PROXY)).getResponseCode() == 200 ? 0 : 1);
    }
}
