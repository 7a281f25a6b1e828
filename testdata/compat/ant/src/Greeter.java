public class Greeter {
    public static void main(String[] args) {
        System.out.println("Greeter @VERSION@ greets " + String.join(" and ", args));
    }
}
