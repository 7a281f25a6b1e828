import com.github.javaparser.JavaParser;
import com.github.javaparser.ast.CompilationUnit;
import com.github.javaparser.ast.body.MethodDeclaration;
import com.github.javaparser.ast.body.Parameter;
import com.github.javaparser.ast.expr.NameExpr;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

public class Refactor implements Callable<String> {
    final List<String> sources = new ArrayList<>();

    Refactor() throws Exception {
        try (var files = Files.list(Path.of("built/org/apache/commons/codec/binary"))) {
            for (Path file : files.sorted().toList()) {
                sources.add(Files.readString(file));
            }
        }
    }

    public String call() {
        int renamed = 0;
        int hash = 0;
        for (String source : sources) {
            CompilationUnit unit = new JavaParser().parse(source).getResult().orElseThrow();
            for (MethodDeclaration method : unit.findAll(MethodDeclaration.class)) {
                for (Parameter parameter : method.getParameters()) {
                    String name = parameter.getNameAsString();
                    method.findAll(NameExpr.class, use -> use.getNameAsString().equals(name))
                        .forEach(use -> use.setName(name + "In"));
                    parameter.setName(name + "In");
                    renamed++;
                }
            }
            hash = 31 * hash + unit.toString().hashCode();
        }
        return renamed + " parameters, " + hash;
    }
}
