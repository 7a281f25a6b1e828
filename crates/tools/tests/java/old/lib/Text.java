package lib;

public class Text {
    public static String pad() { return ""; }
    public static void trim() {}
    private static void reset() {}
    public static void always() { extra.Tool.use(); }
    public static void perhaps(boolean wanted) { if (wanted) extra.Tool.use(); }
    public static void debug(boolean wanted) { if (wanted) sun.security.util.Debug.isOn(""); }
}
