"""One file's imports, exports, definitions and uses.

Beside the keys of every evaluated outline, it has terms under `export:NAME`, `wraps:NAME` (the components
that a wrapper was given) and `stars` (the modules whose every name is exported).
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from tree_sitter import Node

from kg.scan.languages.inference.terms import THIS, Op, Term
from kg.scan.languages.inference.walk import Binding, Handlers, Scope, Site, Uses, Walk, handling
from kg.scan.languages.javascript import bundlers, source, templates
from kg.scan.languages.javascript.expressions import is_component
from kg.scan.languages.javascript.frameworks import Frameworks
from kg.scan.languages.javascript.modules import Import
from kg.scan.languages.javascript.nodes import (
    bound_names,
    callee_of,
    dotted,
    first_argument,
    has_token,
    is_import,
    last_name,
)
from kg.scan.languages.javascript.test_blocks import TestBlocks
from kg.scan.reader import Parsed
from kg.scan.syntax import Syntax, parts, text_of

_DECLARATIONS = re.compile(r"\.d\.[cm]?ts$")


class References(Uses):
    imports: list[Import]
    computed: list[tuple[str, int]]
    directives: list[tuple[str, int]]
    tags: list[templates.Tag]  # components that a template names and no script imports


def global_key(name: str) -> str:
    """Declared by each file of ambient declarations that has this name."""
    return f"js-global:{name}"


def parse(path: str, text: str) -> Parsed:
    syntax, unseen = source.read(path, text)
    walk = _File(syntax)
    walk.run(walk.top)
    walk.settle_assignments()
    walk.prefer_types()
    walk.note_exports(path)
    template = templates.read(path, text)
    uses = walk.uses([*walk.tests.define(walk), *walk.template_sites(template.names)])
    outline, declares = walk.outline(), []
    is_module = any(node.type in ("import_statement", "export_statement") for node in parts(syntax.root))
    declarations_only = _DECLARATIONS.search(path) is not None
    if path.endswith((".cjs", ".cts")) or not is_module:
        outline["commonjs"] = True
    if declarations_only and not is_module:
        declares += [global_key(name) for name in walk.forms if "." not in name]
    if declarations_only and (components := templates.global_components(text)):
        outline["components"] = components
        declares += map(templates.component_key, components)
    if aliases := bundlers.aliases_in(path, syntax):
        outline["aliases"] = aliases
        declares.append(bundlers.ALIASES)
    imports = walk.imports + [Import(line, specifier, type_only) for specifier, line, type_only in unseen]
    references: References = {
        **uses,
        "imports": sorted(one._replace(type_only=one.type_only or declarations_only) for one in imports),
        "computed": walk.computed,
        "directives": walk.directives,
        "tags": [tag for tag in template.tags if not walk.top.binds(tag.name)],
    }
    return Parsed(walk.symbols(), dict(sorted(outline.items())), references, declares, syntax.problem())


class _File(Frameworks):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.tests = TestBlocks()
        self._assignments: list[tuple[str, Node | None, Scope, int]] = []
        self._assigned_fields: list[tuple[str, Node, Scope]] = []

    def settle_assignments(self) -> None:
        """Unless its type is fixed, a variable or field is known only if all that it is given agrees."""
        given: dict[Binding, list[tuple[Node | None, Scope]]] = {}
        for name, value, scope, at in self._assignments:
            if binding := scope.find(name, at):
                is_symbol = not callable(binding.meaning) and self.terms.rows[binding.meaning].op == Op.LOCAL
                for held in (
                    self.entries.get(f"value:{self.terms.rows[binding.term()].text}", ())
                    if is_symbol
                    else [binding]
                ):
                    given.setdefault(held, []).append((value, scope))
        for name, assignment, scope in self._assigned_fields:
            for held in self._field_of_this(name, assignment, scope):
                given.setdefault(held, []).append((assignment.child_by_field_name("right"), scope))
        for binding, values in given.items():
            if binding not in self.fixed:
                binding.meaning = partial(self._agreed, Binding(binding.meaning), values)

    def _agreed(self, first: Binding, values: list[tuple[Node | None, Scope]]) -> Term:
        return self.terms.of(Op.AGREED, first.term(), *dict.fromkeys(self.value(*value) for value in values))

    def _field_of_this(self, key: str, assignment: Node, scope: Scope) -> list[Binding]:
        """In JavaScript, the first assignment to `this.key` declares the field."""
        this, rows = scope.find("this"), self.terms.rows
        if this is None or callable(this.meaning) or rows[this.meaning].text != THIS:
            return []
        name = f"{rows[rows[rows[this.meaning].parts[0]].parts[0]].text}.{key}"
        left, value = assignment.child_by_field_name("left"), assignment.child_by_field_name("right")
        is_bound_method = value is not None and last_name(callee_of(value)) == "bind"
        if name not in self.forms and not self.is_typed and not is_bound_method:
            self.define(name, "field", assignment, left and left.child_by_field_name("property"))
            self.hold(name, self.terms.add(Op.NOTHING), False)
        return self.entries.get(f"value:{name}", [])

    def prefer_types(self) -> None:
        """Where a type and an import share a name, the type is the symbol that stands for both."""
        for name, form in self.forms.items():
            if form == "type" and self.top.binds(name):
                self.top.bind(name, self.local(name))

    def template_sites(self, names: list[templates.Name]) -> Iterator[Site]:
        """A template sees the script's top-level names, and the members of Vue's options."""
        for (first, *members), is_called, line in names:
            options = (f"default.{group}.{first}" for group in ("methods", "computed"))
            binding = self.top.find(first) or self.top.find(first.removeprefix("$"))  # `$store` in Svelte
            term = binding.term() if binding else self.local(next(filter(self.forms.get, options), ""))
            for member in members if term else ():
                yield Site("mentions", "", term, "", line)
                term = self.terms.member(term, member)
            if term:
                yield Site(
                    "calls" if is_called else "mentions", "", term, members[-1] if members else "", line
                )

    def name(self, node: Node, scope: Scope) -> None:
        if node.id not in self.passed:
            self.mentions(node, partial(self.value, node, scope), is_quiet=True)

    def member(self, node: Node, scope: Scope) -> None:
        if inner := parts(node):
            if node.id not in self.passed:
                self.mentions(inner[-1], partial(self.value, node, scope))
            self.note_key(node, inner[0], scope)
            self.visit(inner[:1], scope)

    def subscript(self, node: Node, scope: Scope) -> None:
        """`a["b"]`, as an expression or as a type."""
        if len(inner := parts(node)) > 1 and inner[-1].type in ("string", "literal_type"):
            if node.id not in self.passed:
                self.mentions(inner[-1], partial(self._subscripted, node, scope), is_quiet=True)
            self.note_key(node, inner[0], scope)
        self.enter(node, scope)

    def _subscripted(self, node: Node, scope: Scope) -> Term:
        op, _, inner = self.terms.rows[self.annotated(node, scope)]
        return inner[0] if op == Op.CONTENT else self.value(node, scope)

    def literal_object(self, node: Node, scope: Scope) -> None:
        self.object_keys(node, scope)
        self.enter(node, scope)

    def assignment(self, node: Node, scope: Scope) -> None:
        left, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or value is None:
            return
        if has_token(node, "using"):  # the grammar reads this declaration as an assignment
            self.bind_pattern(left, partial(self.value, value, scope), scope, True)
            self.visit([value], scope)
            return
        is_whole = left.type == "identifier"
        self._assignments += [
            (name, value if is_whole else None, scope, left.start_byte) for name in bound_names(left)
        ]
        match dotted(left):
            case ["this", field]:
                self._assigned_fields.append((field, node, scope))
        if not self.assign_export(left, value, node, scope):
            self.enter(node, scope)

    def call(self, node: Node, scope: Scope) -> None:
        callee = callee_of(node)
        if is_import(node):
            self.import_call(node, scope)
        elif callee is not None:
            self.called(callee, scope)
            self.note_call(node, callee, scope)
            self.tests.consider(node)
            self.narrow_by_assertion(node, scope)
            if last_name(callee) == "__exportStar":
                self.record("stars", partial(self.value, first_argument(node), scope))
        self.enter(node, scope)

    def element(self, node: Node, scope: Scope) -> None:
        name = node.child_by_field_name("name")
        self.pass_over(name)
        if name is not None and is_component(name):
            self.called(name, scope)
            for attribute in node.children_by_field_name("attribute"):
                if attribute.type == "jsx_attribute":
                    key = attribute.children[0]
                    self.mentions(key, partial(self._property, node, text_of(key), scope), is_quiet=True)
        self.enter(node, scope)

    def _property(self, element: Node, key: str, scope: Scope) -> Term:
        return self.terms.member(self.properties(element, scope), key)

    def decorator(self, node: Node, scope: Scope) -> None:
        self.called(next((child for child in parts(node) if child.type != "call_expression"), None), scope)
        self.enter(node, scope)

    def labelled(self, node: Node, scope: Scope) -> None:
        """A name in a type that only explains it, as in `[first: A]` or `{ [key: string]: A }`."""
        self.pass_over(node.child_by_field_name("name"))
        self.enter(node, scope)

    def declarators(self, node: Node, scope: Scope) -> None:
        self.variables(node, scope)
        self.note_destructured(node, scope)

    handlers: ClassVar[Handlers] = handling(
        ("identifier type_identifier shorthand_property_identifier", name),
        ("member_expression nested_identifier nested_type_identifier", member),
        ("subscript_expression lookup_type", subscript),
        ("object", literal_object),
        ("assignment_expression augmented_assignment_expression", assignment),
        ("call_expression new_expression", call),
        ("jsx_opening_element jsx_self_closing_element", element),
        ("decorator", decorator),
        ("required_parameter optional_parameter index_signature mapped_type_clause", labelled),
        ("lexical_declaration variable_declaration", declarators),
        ("import_statement", Frameworks.import_statement),
        ("import_alias", Frameworks.import_alias),
        ("export_statement", Frameworks.export_statement),
        ("comment", Frameworks.comment),
        (
            "function_declaration generator_function_declaration function_signature",
            Frameworks.function_declaration,
        ),
        ("function_expression generator_function arrow_function method_definition", Frameworks.function),
        (
            "function_type constructor_type method_signature call_signature construct_signature",
            Frameworks.function,
        ),
        ("return_statement", Frameworks.return_statement),
        ("if_statement ternary_expression", Frameworks.branch),
        ("binary_expression", Frameworks.binary),
        ("switch_statement", Frameworks.switch),
        ("class_declaration abstract_class_declaration interface_declaration", Frameworks.class_declaration),
        ("class", Frameworks.class_body),
        ("type_alias_declaration", Frameworks.type_alias),
        ("enum_declaration", Frameworks.enumeration),
        ("internal_module module", Frameworks.namespace),
        ("for_in_statement catch_clause", Frameworks.loop_or_catch),
        ("statement_block for_statement", Walk.block),
        ("string jsx_closing_element", Walk.skip),
    )
