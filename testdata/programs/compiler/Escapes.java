// Objects that compiled code leaves unmade are there, with their identity and their fields, wherever they are seen.
import java.util.*;
import java.util.function.*;

public class Escapes {
    static final int HOT = 60_000;

    record Point(int x, double y) { Point plus(Point other) { return new Point(x + other.x, y + other.y); } }
    static final class Link { Link next; byte small; char letter; boolean flag; long wide; float real; Object any; }
    static final class Stop extends RuntimeException {
        final int at;
        Stop(int at) { super(null, null, false, false); this.at = at; }
    }
    static class Late { static int seen(Object object) { kept = object; return 1; } }

    static Object kept;
    static final int[] NUMBERS = {1, 2, 3, 4};
    static final List<Integer> LIST = new ArrayList<>(List.of(1, 200, 3000));
    static final Object LOCK = new Object();

    static void run(String name, IntToLongFunction body) {
        long hash = 0;
        for (int i = 0; i < HOT; i++) hash = hash * 31 + body.applyAsLong(i);
        System.out.println(name + ": " + hash);
    }

    static long cycle(int i) {
        Link a = new Link(), b = new Link();
        a.next = b; b.next = a; a.any = b;
        a.small = (byte) i; a.letter = (char) -i; a.flag = i > 5; b.wide = -1L << i; b.real = i / 3f;
        if (i > HOT - 5) Late.seen(b);
        Link seen = i > HOT - 5 ? (Link) kept : b;
        seen.next.small++;
        return a.small + seen.next.letter + (a.flag ? 1 : 0) + seen.wide + (long) seen.real + (a.any == seen && seen.next == a ? 7 : 0);
    }

    static long inHandler(int i) {
        Link link = new Link();
        int[] pair = {i, 1};
        try {
            link.wide = i;
            pair[1] = NUMBERS[i % 1000 == 0 ? 4 : i & 3];
            link.wide += 100 / (i % 777);
        } catch (RuntimeException e) {
            return link.wide * 3 + pair[1];
        }
        return link.wide + pair[0] + pair[1];
    }

    static long carried(int i) {
        Point sum = new Point(i, 0), first = sum;
        for (int round = 0; round < i % 5; round++) sum = sum.plus(new Point(round, 0.5));
        return sum.x + (long) sum.y + (sum == first ? 1000 : 0);
    }

    static long swapped(int i) {
        Link a = new Link(), b = new Link(), c = a;
        for (int round = 0; round < i % 4; round++) { Link old = a; a = b; b = old; a.wide += round + 1; }
        return a.wide * 100 + b.wide * 10 + c.wide;
    }

    static long aliased(int i) {
        Link a = new Link(), b = (i & 1) == 0 ? a : new Link();
        a.wide = 5;
        b.wide += i;
        return a.wide;
    }

    static long escapesInLoop(int i) {
        Link link = new Link();
        for (int round = 0; round < 4; round++) {
            link.wide += round;
            if (round == i % 9) kept = link;
            if (kept instanceof Link other) other.wide += 10;
        }
        return link.wide;
    }

    static long chain(int i) {
        Link head = new Link();
        for (int round = 0; round < i % 6; round++) { Link link = new Link(); link.next = head; link.wide = round; head = link; }
        long sum = 0;
        for (; head != null; head = head.next) sum = sum * 7 + head.wide + 1;
        return sum;
    }

    static long boxes(int i) {
        Integer a = i % 300 - 150, b = i % 300 - 150, same = a;
        Long wide = (long) (i % 300 - 150) << (i % 2 * 32);
        Character letter = (char) (i % 200);
        kept = i % 3 == 0 ? wide : letter;
        return (a == b ? 1 : 0) + (a == same ? 2 : 0) + (kept == Long.valueOf(wide) ? 4 : 0) + (kept == Character.valueOf(letter) ? 8 : 0) + a * 16 + wide;
    }

    static int sum(int... values) { int sum = 0; for (int value : values) sum = sum * 3 + value; return sum; }

    static long arrays(int i) {
        byte[] bytes = {(byte) i, -1};
        Object[] strings = new String[2];
        long result = sum() + sum(i, 2, 3) + Objects.hash(i, null, 5L);
        try {
            strings[0] = i % 500 == 0 ? new Link() : "text";
            bytes[i & 1] += 200;
            return result + bytes[0] + new int[] {4, 5, 6}[i % 4];
        } catch (ArrayStoreException | ArrayIndexOutOfBoundsException e) {
            return result + bytes[1] + e.getClass().getName().length() + (strings[0] == null ? 1 : 0);
        }
    }

    static long iterators(int i) {
        long sum = 0;
        try {
            for (int value : LIST) {
                sum += value + Optional.of(value).map(it -> it + i).filter(it -> it % 3 != 0).orElse(0);
                if (i == HOT - 2) LIST.add(4);
            }
        } catch (ConcurrentModificationException e) {
            return -sum;
        }
        return sum;
    }

    /** The calls have intrinsics, which take from the room that the link needs, or decline. */
    static long acrossIntrinsics(int i) {
        Link link = new Link();
        link.wide = i;
        String part = "abcdefghijklmnopqrstuvwxyz".substring(i % 26);
        link.any = NUMBERS.clone();
        kept = link;
        return link.wide + part.hashCode() + ((int[]) link.any)[3];
    }

    static long identity(int i) {
        Link link = new Link();
        int hash = link.hashCode();
        synchronized (link) { link.wide = Thread.holdsLock(link) ? i : -1; }
        return link.wide + (System.identityHashCode(link) == hash ? 1 : 0);
    }

    static int stopping(int i) { if (i % 3 == 0) throw new Stop(i); return i; }
    static int locked(int i) { synchronized (LOCK) { return stopping(i); } }
    static synchronized int lockedMethod(int i) { return stopping(i + 1); }

    static long caught(int i) {
        long sum = 0;
        for (int round = 0; round < 3; round++) {
            try {
                try {
                    sum += stopping(i + round) + locked(i / 3) + lockedMethod(i / 9);
                } catch (IllegalStateException e) {
                    sum = -1;
                } finally {
                    sum *= 3;
                }
            } catch (Stop stop) {
                sum += stop.at + (Thread.holdsLock(LOCK) || Thread.holdsLock(Escapes.class) ? 1000 : 0);
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        run("a cycle", Escapes::cycle);
        run("in a handler", Escapes::inHandler);
        run("carried by a loop", Escapes::carried);
        run("swapped in a loop", Escapes::swapped);
        run("aliased on one path", Escapes::aliased);
        run("escaping in a loop", Escapes::escapesInLoop);
        run("a chain", Escapes::chain);
        run("boxes", Escapes::boxes);
        run("arrays", Escapes::arrays);
        run("iterators", Escapes::iterators);
        run("across intrinsics", Escapes::acrossIntrinsics);
        run("identity", Escapes::identity);
        run("caught", Escapes::caught);
    }
}
// @stress 5000
