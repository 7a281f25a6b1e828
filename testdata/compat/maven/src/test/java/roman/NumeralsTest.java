package roman;

import static org.junit.jupiter.api.Assertions.*;

import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@TestMethodOrder(MethodOrderer.MethodName.class)
class NumeralsTest {
    @AfterEach
    void report(TestInfo test) {
        System.out.println(test.getDisplayName());
    }

    @ParameterizedTest
    @CsvSource({"4, IV", "19, XIX", "38, XXXVIII"})
    void writes(int number, String numeral) {
        assertEquals(numeral, Numerals.of(number));
    }

    @Test
    void refusesZero() {
        assertThrows(IllegalArgumentException.class, () -> Numerals.of(0));
    }

    @Test
    void runsOnTheSameVmAsMaven() {
        assertEquals(System.getProperty("maven.vm.name"), System.getProperty("java.vm.name"));
    }
}
