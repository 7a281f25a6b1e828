package lib;

public class Text {
    public static int width;

    public static String pad(int width) { return ""; }
    public void trim() {}
    public static void reset() {}
    public static void always() { extra.Tool.use(); }
    public static void perhaps(boolean wanted) { if (wanted) extra.Tool.use(); }
    public static void debug(boolean wanted) {}
}
