package modular;

public class Main {
    public static void main(String[] arguments) { lib.Text.pad(1); }
}
