"""One Rust file's modules, uses, items and the uses of names.

Outline keys end in a name qualified by its inline modules. Beside the keys of every evaluated outline,
`types:` and `values:` are Rust's namespaces, and hold an item's sort and whether it is public. `mod:` holds
a module's `#[path]`s. `use:` holds a path and whether it is public for each `use` of a name, or of `*`.
`self:Type.method` lists each such method's full name, its type's path, and whether it is inherent.
`impls:Type` lists the paths so named for which a trait is implemented, and `gains:PATH` has the terms
for what those add to the type's bases.
"""

from functools import partial
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from kg.scan.languages.inference.terms import UNKNOWN, Op, Term
from kg.scan.languages.inference.usages import Candidate, Given
from kg.scan.languages.inference.walk import Handlers, Meaning, Scope, Uses, Walk, handling, shown, term_of
from kg.scan.languages.rust import macros, modules
from kg.scan.languages.rust.attributes import has_attribute, string_of
from kg.scan.languages.rust.items import FORMS, Items
from kg.scan.languages.rust.paths import FIELD, MACROS, TYPES, VALUES, name_of, segments
from kg.scan.reader import Parsed
from kg.scan.syntax import Syntax, line_of, parts

# Their arguments are not code of the file that they are in.
_QUOTING_MACROS = ("quote", "quote_spanned", "parse_quote", "parse_quote_spanned", "stringify", "cfg")
_INCLUDING_MACROS = ("include", "include_str", "include_bytes")


class Base(NamedTuple):
    implementer: Term
    trait: Term
    text: str
    line: int


class References(Uses):
    modules: list[tuple[str, int]]
    imports: list[tuple[str, int]]  # the paths of each `use`
    paths: list[tuple[str, int]]  # those written out in code
    includes: list[tuple[str, str, int]]  # macro, file and line
    bases: list[Base]
    tests: list[tuple[str, int]]


def parse(path: str, text: str) -> Parsed:
    syntax = macros.read(text)
    walk = _File(syntax)
    walk.run(Scope(None, ""))
    walk.define_fields()
    references: References = {
        **walk.uses(),
        "modules": walk.modules,
        "imports": walk.written(walk.imports),
        "paths": walk.written(walk.paths),
        "tests": walk.tests,
        "includes": walk.includes,
        "bases": [
            Base(own, term_of(trait), shown(syntax, node), line_of(node)) for own, node, trait in walk.bases
        ],
    }
    outline = walk.outline() | walk.listed | {"modules": sorted({name for name, _ in walk.modules})}
    declares = walk.declares | {
        modules.key(file)
        for name, _ in walk.modules
        for file in modules.candidates(path, name, walk.files_given)
    }
    return Parsed(
        walk.symbols(), dict(sorted(outline.items())), references, sorted(declares), syntax.problem()
    )


class _File(Items):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.paths: list[tuple[Meaning, int]] = []
        self.includes: list[tuple[str, str, int]] = []

    def files_given(self, key: str) -> list[str]:
        return list(map(str, self.listed.get(key, ())))

    def written(self, paths: list[tuple[Meaning, int]]) -> list[tuple[str, int]]:
        """The text of each path that starts outside its function."""
        rows = ((self.terms.rows[term_of(meaning)], line) for meaning, line in paths)
        return [(row.text, line) for row, line in rows if row.op == Op.NAME]

    def _note_path(self, names: list[str], node: Node, scope: Scope) -> None:
        """A path imports its last module, and mentions the type whose member it names."""
        self.paths.append((partial(self.path, names, TYPES, scope), line_of(node)))
        if len(names) > 1 and names[-2][:1].isupper() and names[-2] != "Self":
            self.mentions(node, partial(self.path, names[:-1], TYPES, scope), is_quiet=True)

    def name(self, node: Node, scope: Scope) -> None:
        names = segments(node)
        if node.id not in self.passed and names != ["Self"]:
            namespace = TYPES if node.type.endswith("type_identifier") else VALUES
            self.mentions(node, partial(self.path, names, namespace, scope, node.start_byte), is_quiet=True)
        if node.type.startswith("scoped"):
            if names:
                self._note_path(names, node, scope)
            start = node.child_by_field_name("path")
            if start is not None and (not names or start.type.startswith("generic")):
                self.visit([start], scope)

    def field_expression(self, node: Node, scope: Scope) -> None:
        if node.id not in self.passed and (field := node.child_by_field_name("field")):
            self.mentions(field, partial(self.value, node, scope))
        self.visit(node.children[:1], scope)

    def struct_expression(self, node: Node, scope: Scope) -> None:
        owner = partial(self.named_type, node.child_by_field_name("name"), scope)
        for member in parts(node.child_by_field_name("body")):
            if member.type.endswith("field_initializer") and member.type != "base_field_initializer":
                key = member.child_by_field_name("field") or parts(member)[-1]
                self.mentions(key, partial(self.field, owner, name_of(key)), is_quiet=True)
        self.enter(node, scope)

    def call(self, node: Node, scope: Scope) -> None:
        callee = node.children[0]
        self.pass_over(
            callee, callee.child_by_field_name("function") if callee.type == "generic_function" else None
        )
        self.calls(callee, partial(self.callee, callee, scope))
        if (names := segments(callee)) and self.wiring.table.wants(names[-1]):
            given = [
                Given("", [string_of(argument)]) for argument in parts(node.child_by_field_name("arguments"))
            ]
            self.wiring.candidates.append(
                Candidate("call", names[-1], callee, "", partial(self.value, callee, scope), given.copy)
            )
        self.enter(node, scope)

    def macro_definition(self, node: Node, scope: Scope) -> None:
        name = f"{name_of(node.child_by_field_name('name'))}!"
        if scope.prefix is None:
            scope.bind(name, UNKNOWN)
            return
        self.define_item(scope.prefix + name, "function", node)
        self.listed.setdefault(f"macro:{name}", []).append(
            [scope.prefix, has_attribute(node, b"macro_export")]
        )
        self.declares.add(modules.method_key(name))

    def macro_call(self, node: Node, scope: Scope) -> None:
        macro = node.child_by_field_name("macro")
        self.pass_over(macro)
        if macro and self._macro(segments(macro), macro, node.children[-1], scope):
            self.visit([macro, node.children[-1]], scope)

    def _macro(self, path: list[str], node: Node, arguments: Node | None, scope: Scope) -> bool:
        """Record a macro's call. True if its arguments are code."""
        if not path:
            return False
        if not scope.find(f"{path[0]}!"):
            self.calls(node, partial(self.path, path, MACROS, scope))
        if path[-1] in _INCLUDING_MACROS:
            self.includes.append((path[-1], string_of(next(iter(parts(arguments)), None)), line_of(node)))
        return path[-1] not in _QUOTING_MACROS

    def _reached(self, path: list[str], members: list[str], scope: Scope, at: int) -> Term:
        term = self.path(path, VALUES, scope, at)
        for member in members:
            term = self.terms.member(term, member)
        return term

    def tokens(self, node: Node, scope: Scope) -> None:
        quoted = set()
        for path, members, following in macros.paths_in(node):
            names, last = [name_of(segment) for segment in path], (members or path)[-1]
            if len(names) > 1:
                self._note_path(names, last, scope)
            if following == "!":
                if (arguments := last.next_named_sibling) and arguments.type == "token_tree":
                    quoted |= set() if self._macro(names, last, arguments, scope) else {arguments}
                continue
            steps = [FIELD + name_of(member) for member in members]
            for count, part in enumerate([path[-1], *members]):
                if part == last and following == "(":
                    method = [step.removeprefix(FIELD) for step in steps[-1:]]
                    self.calls(
                        last, partial(self._reached, names, steps[:-1] + method, scope, last.start_byte)
                    )
                elif members or following not in (":", "="):  # else it is a key
                    self.mentions(part, partial(self._reached, names, steps[:count], scope, last.start_byte))
        for text, constant in macros.formatted_in(node):
            self.mentions(text, partial(self._reached, [constant], [], scope, text.start_byte))
        self.visit(
            (child for child in parts(node) if child.type == "token_tree" and child not in quoted), scope
        )

    def attribute(self, node: Node, scope: Scope) -> None:
        pending = parts(node)
        while pending:
            part = pending.pop()
            if part.type == "token_tree":
                pending += parts(part)
                for path, _, _ in macros.paths_in(part):
                    if len(path) > 1:
                        self._note_path([name_of(segment) for segment in path], part, scope)
            elif part.type in ("scoped_identifier", "macro_invocation"):
                self.visit([part], scope)

    def type_binding(self, node: Node, scope: Scope) -> None:
        self.visit([node.child_by_field_name("type")], scope)

    handlers: ClassVar[Handlers] = handling(
        ("identifier type_identifier scoped_identifier scoped_type_identifier", name),
        ("field_expression", field_expression),
        ("struct_expression", struct_expression),
        ("call_expression", call),
        ("macro_definition", macro_definition),
        ("macro_invocation", macro_call),
        ("token_tree", tokens),
        ("attribute", attribute),
        ("type_binding", type_binding),
        ("mod_item", Items.module),
        ("use_declaration", Items.use),
        ("extern_crate_declaration", Items.extern_crate),
        (" ".join(FORMS), Items.type_item),
        ("impl_item", Items.implementation),
        ("function_item function_signature_item", Items.function),
        ("const_item static_item", Items.constant),
        ("closure_expression", Items.closure),
        ("let_declaration let_condition", Items.let),
        ("if_expression", Items.branch),
        ("match_expression", Items.match),
        ("for_expression", Items.loop),
        ("block while_expression", Items.block),
        ("visibility_modifier lifetime label", Walk.skip),
    )
