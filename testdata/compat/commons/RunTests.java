import java.io.*;
import java.nio.file.Path;
import java.util.Set;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.*;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;

/** Runs the tests of a jar whose classes match a pattern, and prints the name of each that passes. */
public class RunTests {
    public static void main(String[] args) {
        PrintStream passed = new PrintStream(new BufferedOutputStream(System.out));
        System.setOut(System.err);
        LauncherDiscoveryRequest request = LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClasspathRoots(Set.of(Path.of(args[0]))))
                .filters(ClassNameFilter.includeClassNamePatterns(args[1]))
                .build();
        LauncherFactory.create().execute(request, new TestExecutionListener() {
            @Override
            public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                if (result.getStatus() == TestExecutionResult.Status.FAILED) {
                    System.err.println(test.getUniqueId() + ": " + result.getThrowable().orElse(null));
                } else if (test.isTest()) {
                    passed.println(test.getUniqueId());
                }
            }
        });
        passed.flush();
        System.exit(0);
    }
}
