import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.ToIntFunction;

/** From JDK 22, each of these proxies is a hidden class outside the package of its interface. */
public class HandleProxies {
    public interface Measure {
        int of(String text);
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        MethodHandle length = MethodHandles.lookup().findVirtual(String.class, "length", MethodType.methodType(int.class));
        Measure own = MethodHandleProxies.asInterfaceInstance(Measure.class, length);
        ToIntFunction<String> library = MethodHandleProxies.asInterfaceInstance(ToIntFunction.class, length);
        System.out.println(own.of("four") + " " + library.applyAsInt("seven"));
        System.out.println(MethodHandleProxies.wrapperInstanceType(own).getName());
        System.out.println(MethodHandleProxies.wrapperInstanceTarget(library) == length);
    }
}
