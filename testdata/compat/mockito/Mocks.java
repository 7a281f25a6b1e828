import static org.mockito.Mockito.*;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

public class Mocks {
    static final class Meter {
        int read() {
            return 1;
        }

        static String unit() {
            return "kWh";
        }
    }

    static String bill(Meter meter) {
        return meter.read() + " " + Meter.unit();
    }

    public static void main(String[] args) {
        System.out.println(bill(new Meter()));
        Meter meter = mock(Meter.class);
        when(meter.read()).thenReturn(40, 41);
        System.out.println(bill(meter));
        try (var statics = mockStatic(Meter.class); var made = mockConstruction(Meter.class)) {
            statics.when(Meter::unit).thenReturn("J");
            System.out.println(bill(meter) + ", " + bill(new Meter()) + ", " + made.constructed().size());
        }
        System.out.println(bill(new Meter()));

        UUID id = mock(UUID.class);
        when(id.version()).thenReturn(9);
        System.out.println(id.version() + " " + new UUID(0, 0).version());

        List<String> list = spy(new ArrayList<>());
        list.add("one");
        try {
            verify(list, times(2)).add("one");
        } catch (AssertionError failure) {
            System.out.println(list + failure.getMessage());
        }
    }
}
