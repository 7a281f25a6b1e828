package demo;

import java.lang.annotation.*;
import java.util.List;
import java.util.function.Supplier;

/** Makes javac write every attribute of a class. */
@Sample.Note(number = 7, text = "größe", kinds = {ElementType.FIELD}, nested = @Deprecated, type = int[].class)
public class Sample<T> implements Cloneable, java.io.Serializable {
    static final int INT = 100_000;
    static final long LONG = 1L << 40;
    static final float FLOAT = 1.5f;
    static final double DOUBLE = 2.5;
    static final String TEXT = "a\0b\uD83D\uDE00";
    @Deprecated volatile List<@Use T> items;

    @Note(number = 1, kinds = {ElementType.TYPE, ElementType.METHOD}, nested = @Deprecated(since = "9")) @Deprecated
    <U> long run(@Note final int key, List<U> list) throws java.io.IOException {
        long total = 0;
        try {
            switch (key) {
                case 1, 2, 3 -> total += list.size();
                default -> total--;
            }
        } catch (IllegalStateException e) {
            total = LONG;
        }
        Supplier<Object> make = Object::new;
        Runnable task = new Runnable() {
            public void run() {}
        };
        return total + ("key " + key).length();
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Note {
        int number() default 3;
        String text() default "";
        ElementType[] kinds() default {};
        Deprecated nested() default @Deprecated;
        Class<?> type() default void.class;
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Use {}

    sealed interface Shape {
        int SIDES = 4;
        default double area() { return 0; }
        final class Square implements Shape {}
    }

    record Pair<A>(@Note A first, long second) {}

    enum Color { RED, GREEN }
}
