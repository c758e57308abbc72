"""JavaScript and TypeScript, for a review. Only TypeScript refuses a call for its number of arguments."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from kg.review.fitting import Call, Signature, plain
from kg.review.sources.source import (
    Definitions,
    Holder,
    Import,
    Source,
    SourceOf,
    Use,
    above,
    field_text,
    is_field,
    last_name,
    parent_of,
)
from kg.scan.languages.inference.terms import Op
from kg.scan.languages.inference.values import Module
from kg.scan.languages.javascript import source as scripts
from kg.scan.languages.javascript.modules import WHOLE
from kg.scan.languages.javascript.names import Names
from kg.scan.languages.javascript.nodes import bound_names, first_argument, key_of, string_of
from kg.scan.languages.javascript.resolve import resolve
from kg.scan.manifests import npm
from kg.scan.project import Project
from kg.scan.syntax import line_of, parts, text_of

_FUNCTIONS = ("function_declaration", "generator_function_declaration", "function_signature")
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_LITERALS = ("arrow_function", "function_expression")
_HOLDERS = ("class_declaration", "abstract_class_declaration", "interface_declaration", "enum_declaration")
_MEMBERS = {"member_expression": "property", "nested_type_identifier": "name"}
_MAKES_NAMES = (
    rb"\bObject\.(?:assign|definePropert\w+)\((?:this|(?:module\.)?exports|\w+\.prototype)\b"
    rb"|(?:\bexports|\.prototype|\bthis)\[[^\n]*\] *=[^=]|\bnew Proxy\("
)
_BUILT_IN = ("constructor", "hasOwnProperty", "toString", "valueOf", "toLocaleString")
# Globals and built-in types that code often defines for itself until it can count on them.
_OFTEN_STOOD_IN_FOR = frozenset(
    """
    AsyncDisposable AsyncGenerator AsyncIterable AsyncIterator Awaited BodyInit BroadcastChannel BufferSource
    Capitalize CompressionStream ConstructorParameters CryptoKey Disposable ErrorOptions Exclude Extract
    FileReader FinalizationRegistry Generator HeadersInit Image InstanceType Iterator IteratorResult Lowercase
    MessageChannel MessagePort NoInfer NonNullable Parameters PromiseSettledResult PropertyKey ReadableStream
    RequestInfo RequestInit ResponseInit ReturnType SharedArrayBuffer Temporal TransformStream URLPattern
    Uncapitalize Uppercase WebAssembly WebSocket Worker WritableStream XMLHttpRequest __dirname __filename
    afterAll afterEach alert assert before beforeAll beforeEach browser caches cancelAnimationFrame
    cancelIdleCallback chrome crypto customElements describe expect getComputedStyle global globalThis history
    indexedDB it jest location matchMedia requestAnimationFrame requestIdleCallback screen self sessionStorage
    test undefined vi
    """.split()  # noqa: SIM905
)
_BINDING_PARENTS = (
    *("formal_parameters", "array_pattern", "rest_pattern", "infer_type"),
    *("import_require_clause", "import_alias"),
)
_BINDING_FIELDS = {
    **dict.fromkeys(("required_parameter", "optional_parameter"), "pattern"),
    **dict.fromkeys(("arrow_function", "catch_clause"), "parameter"),
    **dict.fromkeys(("assignment_pattern", "for_in_statement"), "left"),
    "pair_pattern": "value",
}
_NAMES_ANOTHER = ("generic_type", "nested_type_identifier", "export_specifier", "import_specifier")


def read(path: str, text: str) -> Source:
    syntax = scripts.read(path, text).syntax
    is_typed = syntax.grammar != scripts.JAVASCRIPT and not path.endswith((".js", ".jsx", ".mjs", ".cjs"))
    is_checked = is_typed and "@ts-nocheck" not in text
    return (_TypeScript if is_checked else _JavaScript)(path, syntax)


class _TypeScript(Source):
    imports_names = True
    constructor = "constructor"

    def define(self, found: Definitions) -> None:
        overloaded: set[str] = set()
        for name, node in self._declarations():
            if "." not in name:
                found.top_names.add(name)
            value = node.child_by_field_name("value")
            is_inferred = value is not None and node.child_by_field_name("type") is None
            function = value if value and is_inferred and value.type in _LITERALS else node
            if function.type in (*_FUNCTIONS, *_METHODS, *_LITERALS) and not _is_accessor(function):
                name = name.removesuffix(".constructor")
                if function.child_by_field_name("body") is None:
                    overloaded.add(name)
                elif name in overloaded:  # no call sees the implementation
                    continue
                found.signatures.setdefault(name, []).append(_signature(function))
            elif body := _body(node):
                found.holders[name] = _holder(node, body, is_merged=name in found.holders)
        found.top_names.update(one.alias for one in self._imports if one.alias)
        for statement in parts(self.syntax.root):
            clauses = (part for part in parts(statement) if part.type == "export_clause")
            found.top_names.update(_alias(item) for clause in clauses for item in parts(clause))
            if any(child.type == "default" for child in statement.children):
                found.top_names.add("default")

    def _declarations(self) -> Iterator[tuple[str, Node]]:
        for statement in parts(self.syntax.root):
            node = statement.child_by_field_name("declaration") or statement
            node = next(iter(parts(node)), node) if node.type == "ambient_declaration" else node
            is_list = node.type in ("lexical_declaration", "variable_declaration")
            for declaration in parts(node) if is_list else [node]:
                for name in bound_names(declaration.child_by_field_name("name")) or [
                    field_text(declaration, "name")
                ]:
                    if name:
                        yield name, declaration
                        members = ((field_text(one, "name"), one) for one in parts(_body(declaration)))
                        yield from ((f"{name}.{key}", one) for key, one in members if key)

    def use_at(self, token: Node) -> Use | None:
        parent = parent_of(token)
        is_member = parent.type in _MEMBERS and is_field(token, parent.type, _MEMBERS[parent.type])
        is_reexport = parent.type == "export_specifier" and field_text(parent_of(parent_of(parent)), "source")
        if not is_member and (_is_bound(token) or is_reexport or parent.type.startswith("import_")):
            return None
        if not is_member and (token.type == "property_identifier" or is_field(token, parent.type, "alias")):
            return None
        is_tag = parent.type.endswith("_element") and text_of(token)[0].islower()  # of HTML
        if is_tag or parent.type == "namespace_export":
            return None
        whole = parent if is_member else token
        is_called = is_field(whole, "call_expression", "function") or is_field(
            whole, "new_expression", "constructor"
        )
        call = _call(parent_of(whole)) if is_called else None
        return Use(line_of(token), is_member, call, False, self._is_excused(token))

    def super_call(self, token: Node, base: str) -> Use | None:
        body = next((outer for outer in above(token) if outer.type == "class_body"), None)
        if body is None or base not in _holder(parent_of(body), body, is_merged=False).bases:
            return None
        return Use(line_of(token), False, _call(parent_of(token)), False, self._is_excused(token))

    @cached_property
    def _unchecked_lines(self) -> set[int]:
        lines = self.syntax.source.split(b"\n")
        return {n + 2 for n, line in enumerate(lines) if b"@ts-expect-error" in line or b"@ts-ignore" in line}

    def _is_excused(self, node: Node) -> bool:
        return line_of(node) in self._unchecked_lines

    @cached_property
    def _imports(self) -> list[Import]:
        found = [one for statement in parts(self.syntax.root) for one in self._static(statement)]
        for word in re.finditer(rb"\b(?:require|import)(?=\()", self.syntax.source):
            call = parent_of(self.syntax.root.descendant_for_byte_range(*word.span()) or self.syntax.root)
            if call.type == "call_expression" and (specifier := string_of(first_argument(call))):
                is_excused = self._is_excused(call) or any(o.type == "try_statement" for o in above(call))
                found.append(Import(line_of(call), specifier, "", "", is_excused))
                pattern = parent_of(call).child_by_field_name("name")
                for item in parts(pattern) if pattern and word[0] == b"require" else ():
                    if item.type == "shorthand_property_identifier_pattern":
                        found.append(Import(line_of(item), specifier, text_of(item), "", is_excused))
        return found

    def _static(self, statement: Node) -> Iterator[Import]:
        written = statement.child_by_field_name("source")
        if written is None or not (specifier := string_of(written)):
            return
        yield Import(line_of(written), specifier, "", "", self._is_excused(written))
        items = parts(statement)
        for item in items:
            line, is_excused = line_of(item), self._is_excused(item)
            if item.type in ("import_clause", "named_imports", "export_clause"):
                items += parts(item)
            elif item.type == "identifier":
                yield Import(line, specifier, "default", text_of(item), is_excused)
            elif item.type == "namespace_import":
                yield Import(line_of(written), specifier, "", text_of(item.children[-1]), is_excused)
            elif item.type.endswith("_specifier"):
                alias = _alias(item) if item.type == "import_specifier" else ""
                yield Import(line, specifier, key_of(item.child_by_field_name("name")), alias, is_excused)

    def imports(self) -> list[Import]:
        return self._imports

    def binds(self, name: str) -> bool:
        return any(map(_is_bound, self.tokens(name)))

    def may_conjure(self, name: str, holder: str = "") -> bool:
        return self.has(_MAKES_NAMES) or self.has(rb"\bdeclare (?:module|global)\b")

    def imported_file(self, project: Project, wanted: Import) -> str:
        module = resolve(project, self.path, wanted.module)
        return module.paths[0] if module else ""

    def is_missing_from(self, project: Project, module: str, name: str, source_of: SourceOf) -> bool:
        return _lacks(project, module, name, source_of, set())

    def may_come_from_outside(self, project: Project, name: str, source_of: SourceOf) -> bool:
        is_module = self.has(rb"(?m)^(?:import|export)\b|\brequire\(|\bmodule\.exports\b")
        is_global = name in _OFTEN_STOOD_IN_FOR or bool(Names(project).look_up(self.path, Op.NAME, name))
        return is_global or not is_module or scripts.is_component(self.path)

    def supplies(self, project: Project, wanted: Import) -> bool:
        module = resolve(project, self.path, wanted.module)
        if module is None or not module.paths or not wanted.name:
            return bool(module and module.paths)
        return all(_exports(project, path, wanted.name) for path in module.paths)

    def lacks(self, project: Project, wanted: Import, source_of: SourceOf) -> bool:
        module = resolve(project, self.path, wanted.module)
        if module is None or not module.paths:
            package = module.package if module else "?"
            is_there = not package or npm.declaration(project, self.path, package) is not None
            return not wanted.name and not is_there
        paths = module.paths
        return bool(wanted.name) and all(_lacks(project, p, wanted.name, source_of, set()) for p in paths)


class _JavaScript(_TypeScript):
    is_dynamic = True
    counts_arguments = False

    def use_at(self, token: Node) -> Use | None:
        """To read a member that is not there is no error."""
        if (use := super().use_at(token)) is None:
            return None
        whole = parent_of(token) if use.is_member else token
        is_optional = any(child.type in ("optional_chain", "?.") for child in parent_of(whole).children)
        conditions = (field_text(outer, "condition") or field_text(outer, "left") for outer in above(whole))
        is_asked = any(re.search(rf"\b{re.escape(text_of(token))}\b(?!\()", text) for text in conditions)
        return use._replace(
            is_store=use.is_member and is_field(whole, "assignment_expression", "left"),
            is_excused=is_asked or (use.is_member and (use.call is None or is_optional)),
        )


def _exports(project: Project, path: str, name: str) -> bool:
    if project.entry(path, f"export:{name}") is not None:
        return True
    return name != "default" and Names(project).module_member(Module(path), name) is not None


def _lacks(project: Project, path: str, name: str, source_of: SourceOf, seen: set[str]) -> bool:
    seen.add(path)
    source = source_of(path)
    if source is None or scripts.is_component(path) or source.may_conjure(name):
        return False
    if _exports(project, path, name) or project.entry(path, f"export:{WHOLE}") is not None:
        return False
    if project.entry(path, "commonjs") or path.endswith(".d.ts"):  # these export more than they say
        return name != "default" and not any(source.tokens(name)) and project.entry(path, "stars") is None
    for statement in parts(source.syntax.root) if name != "default" else ():
        if statement.type == "export_statement" and any(child.type == "*" for child in statement.children):
            star = resolve(project, path, string_of(statement.child_by_field_name("source")) or "")
            if star is None or not star.paths:
                return False
            if not all(one in seen or _lacks(project, one, name, source_of, seen) for one in star.paths):
                return False
    return True


def _alias(specifier: Node) -> str:
    return key_of(specifier.child_by_field_name("alias") or specifier.child_by_field_name("name"))


def _body(declaration: Node) -> Node | None:
    """What lists the members of a class, an interface, an enum, an object type or an untyped object."""
    if declaration.type in _HOLDERS:
        return declaration.child_by_field_name("body")
    value = declaration.child_by_field_name("value")
    is_listed = value is not None and value.type in ("object", "object_type")
    return value if is_listed and declaration.child_by_field_name("type") is None else None


def _holder(declaration: Node, body: Node, *, is_merged: bool) -> Holder:
    clauses = [part for part in parts(declaration) if part.type in ("class_heritage", "extends_type_clause")]
    bases: list[str] = []
    for clause in clauses:
        for part in parts(clause):
            if part.type == "extends_clause":
                bases.append(last_name(part.child_by_field_name("value")))
            elif part.type != "implements_clause":
                bases.append(last_name(part))
    is_open = any(member.type in ("index_signature", "spread_element") for member in parts(body))
    is_error = "Error" in bases
    built_in = (*_BUILT_IN, "name", "message", "stack", "cause") if is_error else _BUILT_IN
    return Holder([base for base in bases if base != "Error"], is_open or is_merged, built_in, True)


def _is_accessor(method: Node) -> bool:
    return any(child.type in ("get", "set") for child in method.children)


def _signature(function: Node) -> Signature:
    listed = function.child_by_field_name("parameters")
    required, total, takes_more = (0, 0, False) if listed else (1, 1, False)
    for parameter in parts(listed):
        pattern = parameter.child_by_field_name("pattern")
        if pattern is None or pattern.type == "rest_pattern":  # with no pattern it is JavaScript
            takes_more = True
        elif pattern.type != "this":
            total += 1
            may_be_void = re.search(r"(?<!=> )\bvoid$|^: [A-Z]$", field_text(parameter, "type")) is not None
            has_default = parameter.child_by_field_name("value") is not None
            if parameter.type == "required_parameter" and not has_default and not may_be_void:
                required = total
    return plain(required, total - required, takes_more=takes_more)


def _call(call: Node) -> Call | None:
    listed = call.child_by_field_name("arguments")
    if listed is not None and listed.type != "arguments":  # a tagged template
        return None
    spread = sum(argument.type == "spread_element" for argument in parts(listed))
    return Call(len(parts(listed)) - spread, spreads=bool(spread))


def _is_bound(token: Node) -> bool:
    parent = parent_of(token)
    if token.type == "shorthand_property_identifier_pattern" or parent.type in _BINDING_PARENTS:
        return True
    if token.type.endswith("property_identifier") or parent.type.startswith(("jsx_", *_NAMES_ANOTHER)):
        return False
    return is_field(token, parent.type, _BINDING_FIELDS.get(parent.type, "name"))
