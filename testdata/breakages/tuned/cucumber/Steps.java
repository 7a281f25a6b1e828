package shop;

import io.cucumber.java.en.Given;
import io.cucumber.java.en.Then;

public class Steps {
    private int stock;

    @Given("{int} bolts")
    public void add(int count) {
        stock += count;
    }

    @Then("{int} are in stock")
    public void expect(int count) {
        if (stock != count) throw new AssertionError(stock);
    }
}
