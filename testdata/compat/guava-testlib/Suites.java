import com.google.common.collect.*;
import com.google.common.collect.testing.*;
import com.google.common.collect.testing.features.*;
import java.io.*;
import java.util.*;
import junit.framework.*;

/** Prints the name of each test that passes. */
public class Suites {
    static final PrintStream passed = new PrintStream(new BufferedOutputStream(System.out));
    static int count;

    public static void main(String[] args) {
        run(TestsForListsInJavaUtil.suite());
        run(TestsForQueuesInJavaUtil.suite());
        TestsForSetsInJavaUtil sets = new TestsForSetsInJavaUtil();
        List.of(sets.testsForHashSet(), sets.testsForEnumSet(), sets.testsForTreeSetNatural()).forEach(Suites::run);
        TestsForMapsInJavaUtil maps = new TestsForMapsInJavaUtil();
        List.of(maps.testsForLinkedHashMap(), maps.testsForConcurrentHashMap(), maps.testsForEnumMap()).forEach(Suites::run);
        run(MapTestSuiteBuilder.using(new TestStringMapGenerator() {
                    @Override
                    protected Map<String, String> create(Map.Entry<String, String>[] entries) {
                        return ImmutableMap.<String, String>builder().putAll(Arrays.asList(entries)).buildKeepingLast();
                    }
                })
                .named("ImmutableMap")
                .withFeatures(CollectionSize.ANY, CollectionFeature.SERIALIZABLE, MapFeature.ALLOWS_ANY_NULL_QUERIES)
                .createTestSuite());
        passed.flush();
    }

    static void run(Test test) {
        if (test instanceof TestSuite suite) {
            Collections.list(suite.tests()).forEach(Suites::run);
            return;
        }
        String name = ++count + " " + ((AbstractTester<?>) test).getTestMethodName();
        // These few try every sequence of an iterator's operations, which takes longer than all the rest.
        if (name.matches(".*Iterator_.*(Supported|Unsupported|Modifiable|[uU]nmodifiable)")) {
            return;
        }
        try {
            ((TestCase) test).runBare();
            passed.println(name);
        } catch (Throwable failure) {
            System.err.println(test + ": " + failure);
        }
    }
}
