// How a NullPointerException names the null when control flow, casts and stack shuffles lie between (JEP 358).
import java.util.function.Function;

public class NullSources {
    NullSources next;
    long wide;
    int[] ints;
    Object[][] grid = new Object[300][1];
    static Object nothing;

    interface Action { void run() throws Exception; }

    void take(StringBuilder a, Object[] b, long c, Integer d, String e) { }
    static int zero() { return 0; }
    static Object[] one() { return new Object[1]; }

    static void assigned(NullSources a) { a = null; a.wide = 1; }
    static void assignedLater(NullSources a) { a.wide = 1; a = null; }
    static void assignedInBranch(NullSources a, boolean b) { if (b) a = null; a.wide = 1; }
    static void assignedInOtherBranch(NullSources a, boolean b) { if (b) a = null; else zero(); a.wide = 1; }
    static void assignedInLoop(NullSources a) { while (true) { a.wide++; a = a.next; } }
    static void assignedInCountedLoop(NullSources a) { for (int i = 0; i < 5; i++) { a.wide++; a = a.next; } }
    static void assignedBeforeHandler(NullSources a) { a = null; try { throw new Error(); } catch (Error e) { a.wide = 1; } }
    static void afterWide(long a, double b, int[] c, int d) { c[d] += 2; }
    static void incremented(Object[] a, int b) { b++; a[b].hashCode(); }
    static void switched(NullSources a, int b) { switch (b) { case 0: a = null; break; case 1: zero(); } a.wide = 1; }
    static void viaNull(Function<String, Integer> length) { length.apply(null); }

    static void show(Action action) {
        try { action.run(); } catch (Exception e) { System.out.println(e.getMessage()); }
    }

    public static void main(String[] args) {
        NullSources it = new NullSources();
        show(() -> assigned(it));
        show(() -> assignedLater(null));
        show(() -> assignedInBranch(null, false));
        show(() -> assignedInOtherBranch(null, true));
        show(() -> assignedInLoop(it));
        show(() -> assignedInCountedLoop(it));
        show(() -> assignedBeforeHandler(it));
        show(() -> afterWide(0, 0, null, 0));
        show(() -> incremented(one(), -1));
        show(() -> switched(null, 1));
        show(() -> viaNull(String::length));
        show(() -> it.next.take(null, null, 0, null, null));
        show(() -> ((String) nothing).length());
        show(() -> it.next.wide += 2);
        show(() -> it.ints[0]++);
        show(() -> it.grid[200][zero()].hashCode());
        show(() -> it.grid[it.grid.length - 1][(new int[1])[0]].hashCode());
        show(() -> one()[0].hashCode());
        show(() -> new NullSources().next.next = it);
        show(() -> (it.next = null).wide = 1);
        show(() -> ((int[]) nothing).clone());
        show(() -> { NullSources local = it.next; synchronized (it) { local.wide = it.wide > 0 ? 1 : 2; } });
        show(() -> { try { it.next.wide = 1; } catch (NullPointerException e) { e.fillInStackTrace(); throw e; } });
    }
}
