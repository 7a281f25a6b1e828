import java.lang.reflect.Method;
import java.util.*;

/** A walk of nested continuations ends with the one that has the walker's scope. */
public class ContinuationScopes {
    static Class<?> scopeClass, continuationClass;
    static Object outer, inner, other;

    static void run(Object scope, Runnable body) {
        try {
            Object continuation = continuationClass.getConstructor(scopeClass, Runnable.class).newInstance(scope, body);
            continuationClass.getMethod("run").invoke(continuation);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void show(Object scope) {
        try {
            Class<?> extended = Class.forName("java.lang.StackWalker$ExtendedOption");
            Method create = StackWalker.class.getDeclaredMethod("newInstance", Set.class, extended, scopeClass);
            create.setAccessible(true);
            StackWalker walker = (StackWalker) create.invoke(null, Set.of(StackWalker.Option.SHOW_HIDDEN_FRAMES), null, scope);
            List<String> names = walker.walk(frames -> frames.map(it -> it.getMethodName()).toList());
            System.out.println(scope + ": " + names.stream().filter(it -> it.matches("in.*Scope|main|enter.*")).toList());
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void inInnerScope() {
        for (Object scope : List.of(inner, outer, other)) show(scope);
    }

    static void inOuterScope() {
        run(inner, ContinuationScopes::inInnerScope);
    }

    public static void main(String[] args) throws Exception {
        scopeClass = Class.forName("jdk.internal.vm.ContinuationScope");
        continuationClass = Class.forName("jdk.internal.vm.Continuation");
        var scope = scopeClass.getConstructor(String.class);
        outer = scope.newInstance("outer");
        inner = scope.newInstance("inner");
        other = scope.newInstance("other");
        run(outer, ContinuationScopes::inOuterScope);
    }
}
// @min-jdk 21
// @flags --add-opens java.base/jdk.internal.vm=ALL-UNNAMED --add-opens java.base/java.lang=ALL-UNNAMED
