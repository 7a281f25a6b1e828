import static org.junit.Assert.assertEquals;

import com.google.common.base.Stopwatch;
import org.apache.commons.text.StringSubstitutor;
import org.junit.Test;

public class TextTest {
    @Test
    public void substitutes() {
        assertEquals("A", StringSubstitutor.createInterpolator().replace("${base64Decoder:QQ==}"));
    }

    @Test
    public void starts() {
        assertEquals(true, Stopwatch.createStarted().isRunning());
    }
}
