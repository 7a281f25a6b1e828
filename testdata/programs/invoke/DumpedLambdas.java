import java.nio.file.*;

/** The properties of the library's lambda factory have their effect. The first is that of 17, the second that of 21 on. */
public class DumpedLambdas {
    public static void main(String[] args) throws Exception {
        Runnable lambda = () -> System.out.println("ran");
        lambda.run();
        boolean isDumped = false;
        try (var files = Files.walk(Path.of("."))) {
            for (Path file : files.toList()) isDumped |= file.getFileName().toString().startsWith("DumpedLambdas$$Lambda");
        }
        System.out.println("dumped: " + isDumped);
    }
}
// @flags -Djdk.internal.lambda.dumpProxyClasses=. -Djdk.invoke.LambdaMetafactory.dumpProxyClassFiles=true
// @stress 5000
