package shop;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;

@Path("/")
public class Prices {
    @GET
    @Path("vm")
    public String vm() {
        return System.getProperty("java.vm.name");
    }

    @GET
    @Path("price/{item}")
    public String price(String item) {
        return item + " costs 3";
    }
}
