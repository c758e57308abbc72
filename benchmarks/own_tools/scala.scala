// What scalac 2.11's typer says each file names, for the sources under the working folder.
import scala.reflect.io.Directory
import scala.tools.nsc.{Global, Settings}

val settings = new Settings
settings.usejavacp.value = true
settings.Yrangepos.value = true
settings.stopAfter.value = List("typer")
val compiler = new Global(settings, new scala.tools.nsc.reporters.StoreReporter)
import compiler._

class Names(path: String, text: String) extends Traverser {
  def report(symbol: Symbol): Unit = {
    val counts = symbol != null && symbol != NoSymbol && !symbol.hasPackageFlag && symbol.sourceFile != null
    if (counts && (symbol.isClass || symbol.isModule || symbol.isAliasType || symbol.owner.isPackageObjectClass))
      println(s"imports\t$path\t${symbol.sourceFile.path.stripPrefix("./")}")
  }

  def isWritten(name: RefTree): Boolean =
    name.pos.isRange && text.slice(name.pos.start, name.pos.end).replace("`", "").endsWith(name.name.decoded)

  override def traverse(tree: Tree): Unit = {
    tree match {
      case typed: TypeTree if typed.original != null =>
        Some(typed.original).collect { case name: RefTree if isWritten(name) => report(typed.tpe.typeSymbolDirect) }
        traverse(typed.original)
      case Import(owner, selectors) if owner.tpe != null =>
        for (each <- selectors if each.name != null; name <- each.name.bothNames) report(owner.tpe.member(name))
      case name: RefTree if isWritten(name) => report(tree.symbol)
      case _ =>
    }
    super.traverse(tree)
  }
}

val run = new Run
run.compile(Directory(".").deepFiles.filter(_.hasExtension("scala")).map(_.path).toList)
for (unit <- run.units) {
  val path = unit.source.path.stripPrefix("./")
  println(s"file\t$path")
  new Names(path, new String(unit.source.content)).traverse(unit.body)
}
