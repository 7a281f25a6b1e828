// Annotations of every placement, parameter names, record components and trusted final fields (JVMS 4.7).
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;

public class MemberDetails {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Values {
        boolean z() default true;
        char c() default 'c';
        long j() default 1L << 40;
        float f() default 1.5f;
        double d() default -2.5;
        String text() default "\u20ac\0\ud83d\ude00";
        Class<?> type() default void.class;
        ElementType[] kinds() default {ElementType.FIELD};
        Use inner() default @Use(0);
    }
    @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE)
    @interface Use { int value(); }

    @Values(j = -1, type = int[].class)
    static class Subject<T extends @Use(1) Number> implements @Use(2) Cloneable {
        @Values(c = 'f') List<@Use(3) String> names;
        public final int fixed = Integer.parseInt("1");
        public Subject(@Values(z = false) int first) throws @Use(4) IllegalStateException {}
        private Subject() {}
        public synchronized native <E extends Exception> @Use(5) T take(final long count, @Use(6) String... rest) throws E;
    }
    record Span<T>(@Values(d = 4) @Use(8) int from, @Use(7) List<T> items) {}

    public static void main(String[] args) throws Exception {
        Values values = Subject.class.getAnnotation(Values.class);
        show(values.z(), values.c(), values.j(), values.f(), values.d(), values.text().chars().boxed().toList(),
            values.type(), values.kinds(), values.inner().value());
        show(Values.class.getMethod("f").getDefaultValue(), Use.class.getMethod("value").getDefaultValue());
        show(use(Subject.class.getTypeParameters()[0].getAnnotatedBounds()[0]), use(Subject.class.getAnnotatedInterfaces()[0]));
        Field names = Subject.class.getDeclaredField("names");
        var argument = ((java.lang.reflect.AnnotatedParameterizedType) names.getAnnotatedType()).getAnnotatedActualTypeArguments();
        show(names.toGenericString(), names.getAnnotation(Values.class).c(), use(argument[0]));
        show(Subject.class.getFields(), Subject.class.getConstructors(), Subject.class.getDeclaredConstructors().length);
        var constructor = Subject.class.getConstructor(int.class);
        show(constructor.getParameters()[0].getAnnotation(Values.class).z(), use(constructor.getAnnotatedExceptionTypes()[0]));
        Method take = Subject.class.getMethod("take", long.class, String[].class);
        show(take.toGenericString(), take.getExceptionTypes(), take.getParameters(), use(take.getAnnotatedReturnType()));
        show(String.class.getMethod("charAt", int.class).getParameters()[0].isNamePresent(), take.getName() == "take");
        for (RecordComponent it : Span.class.getRecordComponents()) {
            show(it, it.getGenericSignature(), it.getAccessor(), it.getAnnotations().length, use(it.getAnnotatedType()));
        }
        show(Subject.class.getRecordComponents(), int[].class.getDeclaredFields(), int.class.getDeclaredMethods(),
            int[].class.getDeclaredClasses(), int[].class.getAnnotations());
        overwrite(new Subject<>(), "fixed");
        overwrite(new Span<>(1, null), "from");
    }

    static void overwrite(Object holder, String name) throws Exception {
        Field field = holder.getClass().getDeclaredField(name);
        field.setAccessible(true);
        try {
            field.setInt(holder, 9);
            show(name, field.get(holder));
        } catch (IllegalAccessException e) {
            show(e.getMessage());
        }
    }

    static int use(java.lang.reflect.AnnotatedType type) { return type.getAnnotation(Use.class).value(); }

    static void show(Object... parts) { System.out.println(Arrays.deepToString(parts)); }
}
// @javac -parameters
