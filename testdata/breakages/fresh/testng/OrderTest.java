import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import com.jayway.jsonpath.JsonPath;
import java.util.List;
import java.util.function.Supplier;
import org.testng.annotations.Test;

public class OrderTest {
    @Test
    public void listsItems() {
        Supplier<String> shop = mock();
        when(shop.get()).thenReturn("{\"items\": [\"bolt\"]}");
        List<String> items = JsonPath.read(shop.get(), "$.items");
        assertThat(items).singleElement().isEqualTo("bolt");
    }
}
