// For repositories.py: the calls that the TypeScript checker follows from one project here to a top-level
// function of another. Its arguments are the projects' folders, and its rows are those of jedi_calls.py.
const path = require("node:path");
const ts = require("typescript");

const projects = process.argv.slice(2);
const files = projects.flatMap((name) => ts.sys.readDirectory(path.resolve(name), [".js"]));
const paths = Object.fromEntries(projects.flatMap((name) => [[name, [name]], [`${name}/*`, [`${name}/*`]]]));
const options = { allowJs: true, baseUrl: process.cwd(), paths, types: [], module: ts.ModuleKind.CommonJS };
const program = ts.createProgram(files, options);
const checker = program.getTypeChecker();
const rows = [];

function split(file) {
  const [project, ...rest] = path.relative(process.cwd(), file.fileName).split(path.sep);
  return [project, rest.join("/")];
}

/** The name of a function that is declared at the top of its file, or is the value of a variable there. */
function topLevelName(declaration) {
  if (ts.isFunctionDeclaration(declaration)) return ts.isSourceFile(declaration.parent) && declaration.name?.text;
  const holder = declaration.parent;
  return ts.isVariableDeclaration(holder) && ts.isSourceFile(holder.parent.parent.parent) && holder.name.getText();
}

function visit(node) {
  const declaration = ts.isCallExpression(node) && checker.getResolvedSignature(node)?.declaration;
  if (declaration) {
    const file = node.getSourceFile();
    const [[user, from], [home, to]] = [split(file), split(declaration.getSourceFile())];
    const name = home !== user && projects.includes(home) && topLevelName(declaration);
    const line = file.getLineAndCharacterOfPosition(node.expression.end).line + 1;
    if (name) rows.push([home, `${to}::${name}`, user, `${from}:${line}`]);
  }
  ts.forEachChild(node, visit);
}

for (const file of files) visit(program.getSourceFile(file));
console.log(JSON.stringify(rows));
