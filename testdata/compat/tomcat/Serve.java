import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** The server of `cargo xtask tomcat`: a shop for the clients, beside an application that is redeployed all along. */
public class Serve {
    static final int REDEPLOY_MILLISECONDS = 2000;

    record Item(int id, int price) {
        String json() {
            return "{\"id\":" + id + ",\"price\":" + price + "}";
        }
    }

    static class Shop extends HttpServlet {
        @Override
        protected void service(HttpServletRequest request, HttpServletResponse response) throws IOException {
            response.setContentType("text/plain;charset=UTF-8");
            byte[] answer = answer(request).getBytes(UTF_8);
            response.setContentLength(answer.length);
            response.getOutputStream().write(answer);
        }

        static String answer(HttpServletRequest request) throws IOException {
            switch (request.getPathInfo()) {
                case "/hello":
                    return "Hello, " + request.getParameter("name");
                case "/list":
                    int from = Integer.parseInt(request.getParameter("from"));
                    return IntStream.range(from, from + 20).mapToObj(id -> new Item(id, id * 7 % 100).json())
                        .collect(Collectors.joining(",", "[", "]"));
                case "/shout":
                    return new String(request.getInputStream().readAllBytes(), UTF_8).toUpperCase(Locale.ROOT);
                case "/cart":
                    cart(request).add(Integer.valueOf(request.getParameter("add")));
                    return total(request);
                default:
                    String total = total(request);
                    request.getSession().invalidate();
                    return total;
            }
        }

        @SuppressWarnings("unchecked")
        static List<Integer> cart(HttpServletRequest request) {
            if (request.getSession().getAttribute("cart") == null) {
                request.getSession().setAttribute("cart", new ArrayList<Integer>());
            }
            return (List<Integer>) request.getSession().getAttribute("cart");
        }

        static String total(HttpServletRequest request) {
            return String.valueOf(cart(request).stream().mapToInt(Integer::intValue).sum());
        }
    }

    /** Takes the folders of two applications, and a file to write the port to. Serves until that file is gone. */
    public static void main(String[] args) throws Exception {
        Tomcat tomcat = Redeploy.start();
        try {
            tomcat.getConnector().setProperty("maxKeepAliveRequests", "-1");
            Context shop = tomcat.addContext("/shop", null);
            Tomcat.addServlet(shop, "shop", new Shop());
            shop.addServletMappingDecoded("/*", "shop");
            Path port = Path.of(args[2]);
            Files.move(Files.writeString(Path.of(port + ".new"), "" + tomcat.getConnector().getLocalPort()), port);

            for (int round = 0; Files.exists(port); round++) {
                Context changing = Redeploy.deploy("/changing", args[round % 2]);
                String answer = Redeploy.get("/changing");
                if (!answer.equals("/changing: " + (round % 2 == 0 ? "flat 30" : "bulk 26") + ", request 1")) {
                    throw new AssertionError(answer);
                }
                Thread.sleep(REDEPLOY_MILLISECONDS);
                tomcat.getHost().removeChild(changing);
            }
        } finally {
            tomcat.stop();
            tomcat.destroy();
        }
    }
}
