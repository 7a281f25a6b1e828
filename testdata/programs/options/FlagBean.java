import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;

public class FlagBean {
    static final HotSpotDiagnosticMXBean BEAN = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);

    static void show(String name) {
        try {
            VMOption option = BEAN.getVMOption(name);
            System.out.println(name + "=" + option.getValue() + " " + option.getOrigin() + " " + option.isWriteable());
        } catch (IllegalArgumentException e) {
            System.out.println(e.getMessage());
        }
    }

    static void set(String name, String value) {
        try {
            BEAN.setVMOption(name, value);
        } catch (IllegalArgumentException e) {
            System.out.print("refused " + value + ": ");
        }
        show(name);
    }

    static boolean explainsNull(int[] none) {
        try {
            return none.length < 0;
        } catch (NullPointerException e) {
            return e.getMessage() != null;
        }
    }

    public static void main(String[] args) {
        for (String name : "MaxHeapSize InitialHeapSize ThreadStackSize CompileThresholdScaling OnError ErrorFile MaxDirectMemorySize ShowHiddenFrames Absent".split(" ")) {
            show(name);
        }
        set("MaxHeapSize", "1");
        set("MaxHeapFreeRatio", "60");
        for (String value : new String[] {"-1", "61", "101", "x", "60"}) set("MinHeapFreeRatio", value);
        set("HeapDumpPath", "dumps");
        System.out.println(explainsNull(null));
        set("ShowCodeDetailsInExceptionMessages", "false");
        System.out.println(explainsNull(null));
        System.out.println(BEAN.getDiagnosticOptions().stream().allMatch(VMOption::isWriteable));
        System.out.println(BEAN.getDiagnosticOptions().stream().filter(it -> it.getName().equals("HeapDumpPath")).map(VMOption::getValue).toList());
    }
}
// @flags -Xmx64m -Xms32m -Xss2m -XX:CompileThresholdScaling=0.5 -XX:OnError=true -XX:MinHeapFreeRatio=10 -XX:+UseSerialGC
