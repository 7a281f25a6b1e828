package shop;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.function.IntUnaryOperator;

public class PriceServlet extends HttpServlet {
    /** Makes a loader that is not collected show in the resident size. */
    static final byte[] BALLAST = "x".repeat(500_000).getBytes();

    static int requests;

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        IntUnaryOperator price = Tariff::price;
        int items = Integer.parseInt(request.getParameter("items"));
        response.getWriter().print(Tariff.name() + " " + price.applyAsInt(items) + ", request " + ++requests);
    }
}
