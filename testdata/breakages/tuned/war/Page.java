package shop;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.inject.Guice;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import org.thymeleaf.TemplateEngine;
import org.thymeleaf.context.Context;

@WebServlet("/page")
public class Page extends HttpServlet {
    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        var context = new Context();
        context.setVariable("json", new ObjectMapper().writeValueAsString(Map.of("item", "<bolt>")));
        Guice.createInjector().getInstance(TemplateEngine.class).process("<p th:text='${json}'/>", context, response.getWriter());
    }
}
