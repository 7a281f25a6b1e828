/** Tests each class of a chain that is deeper than the VM's tables of superclasses, and of its branches, against each. */
public class DeepHierarchy {
    static class C0 {}
    static class C1 extends C0 {}
    static class C2 extends C1 {}
    static class C3 extends C2 {}
    static class C4 extends C3 {}
    static class C5 extends C4 {}
    static class C6 extends C5 {}
    static class C7 extends C6 {}
    static class C8 extends C7 {}
    static class C9 extends C8 {}
    static class C10 extends C9 {}
    static class C11 extends C10 {}
    static class C12 extends C11 {}
    static class C13 extends C12 {}
    static class C14 extends C13 {}
    static class C15 extends C14 {}
    static class C16 extends C15 {}
    static class C17 extends C16 {}
    static class C18 extends C17 {}
    static class C19 extends C18 {}
    static class C20 extends C19 {}
    static class C21 extends C20 {}
    static class C22 extends C21 {}
    static class C23 extends C22 {}
    static class C24 extends C23 {}
    static class C25 extends C24 {}
    static class C26 extends C25 {}
    static class C27 extends C26 {}
    static class C28 extends C27 {}
    static class C29 extends C28 {}
    static class C30 extends C29 {}
    static class C31 extends C30 {}
    static class C32 extends C31 {}
    static class C33 extends C32 {}
    static class C34 extends C33 {}
    static class C35 extends C34 {}
    static class C36 extends C35 {}
    static class C37 extends C36 {}
    static class C38 extends C37 {}
    static class C39 extends C38 {}
    static class C40 extends C39 {}
    static class C41 extends C40 {}
    static class C42 extends C41 {}
    static class C43 extends C42 {}
    static class C44 extends C43 {}
    static class Beside5 extends C4 {}
    static class Beside6 extends C5 {}
    static class Beside7 extends C6 {}
    static class Beside20 extends C19 {}
    static class Beside40 extends C39 {}

    static boolean extendsOrIs(Class<?> type, Class<?> other) {
        return type != null && (type == other || extendsOrIs(type.getSuperclass(), other));
    }

    public static void main(String[] args) throws Exception {
        int subtypes = 0;
        for (Class<?> type : DeepHierarchy.class.getDeclaredClasses()) {
            Object object = type.getDeclaredConstructor().newInstance();
            for (Class<?> other : DeepHierarchy.class.getDeclaredClasses()) {
                boolean expected = extendsOrIs(type, other);
                subtypes += expected ? 1 : 0;
                if (other.isInstance(object) != expected || other.isAssignableFrom(type) != expected
                    || other.arrayType().isAssignableFrom(type.arrayType()) != expected
                    || other.isAssignableFrom(type.arrayType()) || other.arrayType().isAssignableFrom(type)) {
                    System.out.println(type + " against " + other);
                }
            }
        }
        System.out.println(subtypes + " subtypes");

        Class<?>[] kinds = {Object.class, int.class, long.class, void.class, Cloneable.class, Iterable.class,
            java.util.List.class, int[].class, int[][].class, Object[].class, Cloneable[].class, C30.class, C30[].class};
        for (Class<?> type : kinds) {
            for (Class<?> other : kinds) {
                System.out.print(other.isAssignableFrom(type) ? 'x' : '.');
            }
            System.out.println(" " + type.getSimpleName());
        }
    }
}
