// What javac says each file names: `file` and `imports` rows, for the sources under the working folder.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

class NamedTypes extends TreePathScanner<Void, Trees> {
  public static void main(String[] arguments) throws Exception {
    var compiler = ToolProvider.getSystemJavaCompiler();
    var sources = Files.find(Path.of(""), 99, (path, attributes) -> path.toString().matches(".*(?<!module-info)\\.java"));
    var inputs = compiler.getStandardFileManager(null, null, null).getJavaFileObjects(sources.toArray(Path[]::new));
    var keepGoing = List.of("-proc:none", "-XDshould-stop.ifError=FLOW"); // outside libraries are absent
    var task = (JavacTask) compiler.getTask(null, null, new DiagnosticCollector<>(), keepGoing, null, inputs);
    var units = task.parse();
    task.analyze();
    for (var unit : units) {
      System.out.println("file\t" + unit.getSourceFile().getName());
      new NamedTypes().scan(unit, Trees.instance(task));
    }
  }

  @Override
  public Void scan(Tree tree, Trees trees) {
    if (tree instanceof IdentifierTree || tree instanceof MemberSelectTree) {
      var unit = getCurrentPath().getCompilationUnit();
      var element = trees.getElement(new TreePath(getCurrentPath(), tree));
      var inferred = trees.getSourcePositions().getEndPosition(unit, tree) < 0;
      if (!inferred && element instanceof TypeElement && trees.getPath(element) != null) {
        var home = trees.getPath(element).getCompilationUnit();
        System.out.println("imports\t" + unit.getSourceFile().getName() + "\t" + home.getSourceFile().getName());
      }
    }
    return super.scan(tree, trees);
  }

  void scan(CompilationUnitTree unit, Trees trees) {
    scan(new TreePath(unit), trees);
  }
}
