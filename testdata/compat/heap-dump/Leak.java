import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

public class Leak {
    record Session(String user, byte[] data) {}

    static class Registry {
        final List<Session> sessions = new ArrayList<>();
    }

    static final Registry REGISTRY = new Registry();

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 2000; i++) {
            Session session = new Session("user " + i, new byte[10_000]);
            if (i % 2 == 0) REGISTRY.sessions.add(session);
        }
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("leak.hprof", true);
    }
}
