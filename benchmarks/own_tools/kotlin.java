// What the Kotlin compiler's K1 analyser says each file names and calls.
// CLASSPATH holds kotlin-compiler.jar and kotlin-stdlib.jar.
import com.intellij.openapi.util.Disposer;
import com.intellij.psi.PsiElement;
import com.intellij.psi.util.PsiTreeUtil;
import java.io.File;
import java.util.*;
import org.jetbrains.kotlin.cli.common.config.ContentRootsKt;
import org.jetbrains.kotlin.cli.common.messages.MessageCollector;
import org.jetbrains.kotlin.cli.jvm.compiler.*;
import org.jetbrains.kotlin.cli.jvm.config.JvmContentRootsKt;
import org.jetbrains.kotlin.config.*;
import org.jetbrains.kotlin.descriptors.*;
import org.jetbrains.kotlin.psi.*;
import org.jetbrains.kotlin.resolve.*;
import org.jetbrains.kotlin.resolve.calls.util.FakeCallableDescriptorForObject;

class NamedDeclarations {
  static final String ROOT = new File("").getAbsolutePath();

  public static void main(String[] arguments) throws Exception {
    var environment = KotlinCoreEnvironment.createForProduction(
        Disposer.newDisposable(), configuration(), EnvironmentConfigFiles.JVM_CONFIG_FILES);
    var project = environment.getProject();
    var bindings = TopDownAnalyzerFacadeForJVM.analyzeFilesWithJavaIntegration(
        project, environment.getSourceFiles(), new NoScopeRecordCliBindingTrace(project),
        environment.getConfiguration(), environment::createPackagePartProvider).getBindingContext();
    for (var file : environment.getSourceFiles()) {
      System.out.println("file\t" + path(file));
      for (var name : PsiTreeUtil.findChildrenOfType(file, KtSimpleNameExpression.class)) {
        var isKeyword = Set.of("this", "super").contains(name.getText());
        var home = isKeyword ? null : home(bindings.get(BindingContext.REFERENCE_TARGET, name));
        if (home != null) System.out.println("imports\t" + path(file) + "\t" + path(home));
      }
      for (var name : PsiTreeUtil.findChildrenOfType(file, KtReferenceExpression.class)) {
        var callee = isCall(name) ? code(bindings.get(BindingContext.REFERENCE_TARGET, name)) : null;
        if (callee != null) System.out.println("calls\t" + nameAround(name) + "\t" + nameAround(callee));
      }
    }
    System.exit(0);
  }

  static CompilerConfiguration configuration() throws Exception {
    var settings = new CompilerConfiguration();
    settings.put(CommonConfigurationKeys.MODULE_NAME, "project");
    settings.put(CommonConfigurationKeys.MESSAGE_COLLECTOR_KEY, MessageCollector.Companion.getNONE());
    settings.put(JVMConfigurationKeys.JDK_HOME, new File(System.getProperty("java.home")));
    settings.put(CommonConfigurationKeys.LANGUAGE_VERSION_SETTINGS, new LanguageVersionSettingsImpl(
        LanguageVersion.KOTLIN_1_9, ApiVersion.KOTLIN_1_9, Map.of(),
        Map.of(LanguageFeature.MultiPlatformProjects, LanguageFeature.State.ENABLED)));
    var library = kotlin.Unit.class.getProtectionDomain().getCodeSource().getLocation();
    JvmContentRootsKt.addJvmClasspathRoot(settings, new File(library.toURI()));
    ContentRootsKt.addKotlinSourceRoot(settings, ROOT);
    return settings;
  }

  /** The file of a type or of a top-level declaration. */
  static KtFile home(DeclarationDescriptor target) {
    if (target instanceof ConstructorDescriptor) target = target.getContainingDeclaration();
    if (target instanceof FakeCallableDescriptorForObject object) target = object.getClassDescriptor();
    if (target == null) return null;
    var isTopLevel = target.getContainingDeclaration() instanceof PackageFragmentDescriptor;
    var source = isTopLevel || target instanceof ClassifierDescriptor
        ? DescriptorToSourceUtils.descriptorToDeclaration(target) : null;
    return source != null && source.getContainingFile() instanceof KtFile file ? file : null;
  }

  /** A name that is called or passed with `::`, an infix function, or an index. Other operators are no calls. */
  static boolean isCall(KtReferenceExpression name) {
    if (name instanceof KtOperationReferenceExpression infix) return infix.getOperationSignTokenType() == null;
    var constructed = PsiTreeUtil.getParentOfType(name, KtConstructorCalleeExpression.class);
    return name instanceof KtArrayAccessExpression
        || name instanceof KtConstructorDelegationReferenceExpression && name.getTextLength() > 0
        || name.getParent() instanceof KtCallExpression
        || name.getParent() instanceof KtCallableReferenceExpression passed && passed.getCallableReference() == name
        || constructed != null && constructed.getParent() instanceof KtSuperTypeCallEntry;
  }

  /** The declaration of a function, or of a constructor's class, unless it is local or written by the compiler. */
  static PsiElement code(DeclarationDescriptor target) {
    if (!(target instanceof FunctionDescriptor function) || DescriptorUtils.isLocal(function)) return null;
    var meant = function instanceof ConstructorDescriptor
        ? function.getContainingDeclaration() : DescriptorUtils.unwrapFakeOverride(function);
    var source = DescriptorToSourceUtils.descriptorToDeclaration(meant);
    return source instanceof KtNamedFunction || source instanceof KtClass && meant instanceof ClassDescriptor ? source : null;
  }

  /** kg's name for the class or function that holds an element. What is local counts as its holder's. */
  static String nameAround(PsiElement element) {
    var parts = new ArrayDeque<String>();
    for (var each = element; !(each instanceof KtFile); each = each.getParent()) {
      if (each instanceof KtSecondaryConstructor || each instanceof KtNamedFunction) {
        parts.clear();
        parts.push(each instanceof KtNamedFunction function ? String.valueOf(function.getName()) : "constructor");
      } else if (each instanceof KtClassOrObject type && !(each instanceof KtEnumEntry) && type.getName() != null) {
        parts.push(type.getName());
      } else if (!(each instanceof KtClassBody)) {
        parts.clear();
      }
    }
    return path((KtFile) element.getContainingFile()) + (parts.isEmpty() ? "" : "::" + String.join(".", parts));
  }

  static String path(KtFile file) {
    return file.getVirtualFilePath().substring(ROOT.length() + 1);
  }
}
