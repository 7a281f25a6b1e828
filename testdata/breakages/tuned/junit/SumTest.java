import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

public class SumTest {
    @ParameterizedTest
    @CsvSource({"1, 2, 3", "2, 2, 4"})
    void adds(int first, int second, Integer sum) {
        assertEquals(first + second, assertInstanceOf(Integer.class, sum));
    }
}
