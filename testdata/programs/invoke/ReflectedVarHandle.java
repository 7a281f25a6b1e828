import java.lang.invoke.*;
import java.lang.reflect.InvocationTargetException;
import java.util.TreeMap;

/** No access mode of a VarHandle can be called by reflection. */
public class ReflectedVarHandle {
    public static void main(String[] args) throws Exception {
        VarHandle handle = MethodHandles.arrayElementVarHandle(int[].class);
        var outcomes = new TreeMap<String, Integer>();
        for (VarHandle.AccessMode mode : VarHandle.AccessMode.values()) {
            try {
                VarHandle.class.getMethod(mode.methodName(), Object[].class).invoke(handle, (Object) new Object[0]);
            } catch (InvocationTargetException failure) {
                outcomes.merge(failure.getCause().toString(), 1, Integer::sum);
            }
        }
        System.out.println(outcomes);
    }
}
// @min-jdk 25
