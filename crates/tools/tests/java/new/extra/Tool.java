package extra;

public class Tool extends Exception {
    public static void use() {}
}
