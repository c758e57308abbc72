// Prints, as JSON, what the TypeScript checker says each name means in a fixed sample of the files here.
// A row is [path, line, name, is it called, is it a member, kg's names of its symbols]. See references.py.
const { createHash } = require("node:crypto");
const path = require("node:path");
const ts = require("typescript");

const all = ts.sys.readDirectory(process.cwd(), [".ts", ".tsx", ".mts", ".cts"], ["**/node_modules"]);
const checker = (() => {
  const options = { strict: true, target: "esnext", module: "preserve", jsx: "preserve", types: [] };
  const program = ts.createProgram(all, ts.convertCompilerOptionsFromJson(options, ".").options);
  return Object.assign(program.getTypeChecker(), { program });
})();
const own = new Set(all);
const pathOf = (node) => path.relative(".", node.getSourceFile().fileName);
const isTransparent = (node) =>
  ts.isParenthesizedExpression(node) || ts.isAssertionExpression(node) || ts.isSatisfiesExpression(node) ||
  ts.isNonNullExpression(node) || ts.isUnionTypeNode(node) || ts.isIntersectionTypeNode(node) ||
  ts.isParenthesizedTypeNode(node);
const above = (node) => (isTransparent(node.parent) ? above(node.parent) : node.parent);

// The names that lead to a declaration from its file, or nothing if it is local to a function or a type.
function trail(node) {
  if (ts.isSourceFile(node)) return [];
  if (ts.isModuleBlock(node) || ts.isVariableStatement(node) || ts.isVariableDeclarationList(node)) return trail(node.parent);
  if (ts.isExportAssignment(node)) return ["default"];
  if (ts.isClassExpression(node) || ts.isObjectLiteralExpression(node) || ts.isTypeLiteralNode(node)) {
    const holder = above(node);
    const names = ts.isTypeLiteralNode(node) ? ts.isTypeAliasDeclaration(holder) : ts.isVariableDeclaration(holder) || ts.isExportAssignment(holder);
    return names ? trail(holder) : undefined;
  }
  let parent = node.parent;
  if (ts.isParameter(node)) parent = ts.isParameterPropertyDeclaration(node, parent) && parent.parent;
  else if (ts.isBindingElement(node)) parent = ts.walkUpBindingElementsAndPatterns(node).parent;
  else if (ts.isTypeParameterDeclaration(node) || ts.isBlock(node) || ts.isFunctionExpression(node)) return undefined;
  if (!parent || ts.isFunctionLike(parent)) return undefined;
  const isDefault = ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node);
  const name = node.name ? node.name.text : isDefault && "default";
  const outer = name && trail(parent);
  return outer ? [...outer, name] : undefined;
}

function symbolsOf(symbol) {
  if (symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  const declarations = (symbol.declarations ?? []).filter(
    (node) => own.has(node.getSourceFile().fileName) && !ts.isSourceFile(node) && !ts.isModuleDeclaration(node),
  );
  if (!symbol.declarations?.length) return undefined;
  return declarations.filter(trail).map((node) => `${pathOf(node)}::${trail(node).join(".")}`);
}

function members(type, name) {
  const options = type ? (type.isUnion() ? type.types : [type]) : [];
  return options.map((option) => checker.getPropertyOfType(checker.getApparentType(option), name));
}

// A key of a literal or of a pattern, and a JSX attribute, mean that member of the type that goes with it.
function meanings(name) {
  const { parent } = name;
  if (ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent) && !parent.dotDotDotToken && (parent.propertyName ?? parent.name) === name)
    return members(checker.getTypeAtLocation(parent.parent), name.text);
  if (parent.name === name && (ts.isObjectLiteralExpression(parent.parent) || ts.isJsxAttribute(parent))) {
    const value = ts.isShorthandPropertyAssignment(parent) && checker.getShorthandAssignmentValueSymbol(parent);
    return [value, ...members(checker.getContextualType(parent.parent), name.text)];
  }
  const isDeclared = parent.name === name && !ts.isPropertyAccessExpression(parent);
  return isDeclared ? [] : [checker.getSymbolAtLocation(name)];
}

function isCalled(name) {
  const whole = name.parent.name === name && ts.isPropertyAccessExpression(name.parent) ? name.parent : name;
  const user = above(whole);
  const callee = ts.isCallOrNewExpression(user) ? user.expression : ts.isJsxOpeningLikeElement(user) && user.tagName;
  return Boolean(callee) && callee.pos <= whole.pos && whole.end <= callee.end;
}

const isNoSite = (node) =>
  ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isImportEqualsDeclaration(node) ||
  ts.isJsxClosingElement(node) || (ts.isExportAssignment(node) && ts.isIdentifier(node.expression));
const rank = (file) => createHash("sha1").update(path.relative(".", file)).digest("hex");
const rows = [];
for (const file of [...all].sort((a, b) => (rank(a) < rank(b) ? -1 : 1)).slice(0, Number(process.argv[2]))) {
  const source = checker.program.getSourceFile(file);
  (function visit(node) {
    if (isNoSite(node)) return;
    if (!ts.isMemberName(node)) return ts.forEachChild(node, visit);
    const settled = meanings(node).filter(Boolean).map(symbolsOf).filter(Boolean);
    const line = source.getLineAndCharacterOfPosition(node.getStart()).line + 1;
    const isMember = node.parent.name === node || node.parent.propertyName === node;
    if (settled.length) rows.push([pathOf(node), line, node.text, isCalled(node), isMember, [...new Set(settled.flat())]]);
  })(source);
}
process.stdout.write(JSON.stringify(rows));
