import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

public class Route {
    public static void main(String[] args) throws Exception {
        try (var context = new DefaultCamelContext()) {
            RouteBuilder.addRoutes(context, it -> it.from("direct:order").setBody(it.simple("one ${body}")).to("log:shop"));
            context.start();
            System.out.println(context.createProducerTemplate().requestBody("direct:order", "bolt"));
        }
    }
}
