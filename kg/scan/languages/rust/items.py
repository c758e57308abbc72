"""The part of the walk that finds modules, uses and items."""

from functools import partial

from tree_sitter import Node

from kg.model import limits
from kg.scan.languages.inference.terms import REQUIRED, THIS, UNKNOWN, Op, Term, class_variable
from kg.scan.languages.inference.walk import UNLISTED, Meaning, Scope
from kg.scan.languages.rust import macros, modules
from kg.scan.languages.rust.attributes import attributes_of, has_attribute, is_public, is_test, paths_of
from kg.scan.languages.rust.expressions import SELF_TYPE
from kg.scan.languages.rust.paths import (
    FIELD,
    TYPES,
    VALUES,
    Path,
    module_of,
    name_of,
    segments,
    use_tree,
    variable,
)
from kg.scan.languages.rust.patterns import Patterns
from kg.scan.syntax import Syntax, check_nesting, line_of, parts, text_of

FORMS = {
    "struct_item": "class",
    "union_item": "class",
    "enum_item": "class",
    "trait_item": "type",
    "type_item": "type",
}
_FUNCTIONS = ("function_item", "function_signature_item")


def _type_parameters(node: Node) -> list[Node]:
    listed = parts(node.child_by_field_name("type_parameters"))
    return [parameter for parameter in listed if parameter.type in ("type_parameter", "const_parameter")]


class Items(Patterns):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.listed: dict[str, list[object]] = {}  # the outline's entries that hold no terms
        self.declares: set[str] = set()
        self.modules: list[tuple[str, int]] = []
        self.imports: list[tuple[Meaning, int]] = []
        self.bases: list[tuple[Term, Node, Meaning]] = []  # the implementer, then the trait's node and term
        self.tests: list[tuple[str, int]] = []
        self.fields: list[tuple[str, Node]] = []

    def _item(
        self, node: Node, scope: Scope, sort: str, *namespaces: str, local: Meaning = UNKNOWN
    ) -> str | None:
        """Record an item, and return its qualified name. One inside a function is no symbol."""
        name = name_of(node.child_by_field_name("name"))
        self.pass_over(node.child_by_field_name("name"))
        if scope.prefix is None:
            scope.bind(name, local or self.terms.signature("", (), UNKNOWN, ()))
            return None
        for namespace in namespaces:
            self.listed[f"{namespace}:{scope.prefix}{name}"] = [sort, is_public(node)]
        return scope.prefix + name

    def define_item(self, name: str, form: str, node: Node) -> None:
        self.define(name, form, node, node.child_by_field_name("name"), node.child_by_field_name("body"))

    def module(self, node: Node, scope: Scope) -> None:
        body = node.child_by_field_name("body")
        if (name := self._item(node, scope, "inline" if body else "module", TYPES)) is None:
            self.block(node, scope)
            return
        known = self.listed.setdefault(f"mod:{name}", [])
        known += [file for file in paths_of(node) if file not in known]
        if has_attribute(node, b"macro_use"):
            self.listed[f"macro_use:{name}"] = [True]
        if body is None:
            self.modules.append((name, line_of(node)))
        else:
            check_nesting(name.count("."), limits.DEFINITION_NESTING)
            self.enter(body, Scope(None, f"{name}."))

    def _use(self, name: str, path: list[str], node: Node, scope: Scope, public: bool) -> None:
        meaning: Meaning = self.terms.add(Op.NAME, Path(TYPES, module_of(scope), path).text())
        if scope.prefix is not None:
            self.listed.setdefault(f"use:{scope.prefix}{name}", []).append(["::".join(path), public])
        elif name != path[0]:
            meaning = partial(self.path, path, TYPES, scope)
            scope.bind(name, meaning)
        self.imports.append((meaning, line_of(node)))

    def use(self, node: Node, scope: Scope) -> None:
        for name, path, leaf in use_tree(node.child_by_field_name("argument")):
            if path:
                self._use(name, path, leaf, scope, is_public(node))

    def extern_crate(self, node: Node, scope: Scope) -> None:
        name = name_of(node.child_by_field_name("name"))
        alias = name_of(node.child_by_field_name("alias")) or name
        self._use(alias, ["crate"] if name == "self" else ["", name], node, scope, is_public(node))
        if scope.prefix == "" and alias != name:
            self.listed[f"extern:{alias}"] = [name]

    def _generic(self, node: Node, scope: Scope, positions: list[str]) -> Scope:
        """`positions` has the names that stand for a type's own variables."""
        inner = Scope(scope)
        clauses = [child for child in parts(node) if child.type == "where_clause"]
        for parameter in _type_parameters(node):
            name = name_of(parameter.child_by_field_name("name"))
            stated = [one for clause in clauses for one in parts(clause) if text_of(one.children[0]) == name]
            bounds = [bound for one in (parameter, *stated) if (bound := one.child_by_field_name("bounds"))]
            label = (
                class_variable(positions.index(name))
                if name in positions
                else f"{name} of {name_of(node.child_by_field_name('name'))}"
            )
            inner.bind(name, partial(self._variable, label, bounds, inner))
            self.pass_over(parameter.child_by_field_name("name"))
        return inner

    def _variable(self, label: str, bounds: list[Node], scope: Scope) -> Term:
        bound = self.terms.union(self.annotated(one, scope) for one in bounds) if bounds else UNKNOWN
        return self.terms.add(Op.VARIABLE, label, bound)

    def _own_variables(self, count: int) -> list[Term]:
        return [self.terms.add(Op.VARIABLE, class_variable(index), UNKNOWN) for index in range(count)]

    def type_item(self, node: Node, scope: Scope) -> None:
        namespaces = (TYPES, VALUES) if node.type == "struct_item" else (TYPES,)
        name = self._item(node, scope, FORMS[node.type], *namespaces)
        positions = [name_of(parameter.child_by_field_name("name")) for parameter in _type_parameters(node)]
        inner, body = self._generic(node, scope, positions), node.child_by_field_name("body")
        own = self.path([name.rpartition(".")[2]], TYPES, scope) if name else UNKNOWN
        made = self.terms.of(Op.INSTANCE, own, *self._own_variables(len(positions)))
        inner.bind("Self", own)
        inner.bind(SELF_TYPE, self.terms.add(Op.VARIABLE, THIS, made) if node.type == "trait_item" else made)
        if name is not None:
            self.define_item(name, FORMS[node.type], node)
            self._derives(node, own, scope)
            for bound in filter(segments, parts(node.child_by_field_name("bounds"))):
                self._implements(own, bound, inner)
                self.record(f"bases:{name}", partial(self.annotated, bound, inner))
            if node.type == "type_item":
                self.record(f"alias:{name}", partial(self.annotated, node.child_by_field_name("type"), inner))
            self._declare_fields(name, body, inner)
            for member in parts(body):
                if member.type == "enum_variant":
                    self._variant(name, member, made, inner)
        self._members(node, name, inner)

    def _implements(self, own: Term, trait: Node, scope: Scope) -> None:
        self.pass_over(trait, trait.child_by_field_name("type"))
        self.bases.append((own, trait, partial(self.named_type, trait, scope)))

    def _variant(self, enum: str, node: Node, made: Term, scope: Scope) -> None:
        name, body = f"{enum}.{name_of(node.child_by_field_name('name'))}", node.child_by_field_name("body")
        self.listed[f"variant:{name}"] = [True]
        self.define_item(name, "field", node)
        self._declare_fields(name, body, scope)
        is_tuple = body is not None and body.type == "ordered_field_declaration_list"
        self.record(
            f"value:{name}", partial(self._constructor, body, made, scope) if body and is_tuple else made
        )

    def _constructor(self, fields: Node, made: Term, scope: Scope) -> Term:
        types = [self.annotated(field, scope) for field in fields.children_by_field_name("type")]
        return self.terms.signature(REQUIRED * len(types), types, made, self.terms.rows[made].parts[1:])

    def _declare_fields(self, owner: str, body: Node | None, scope: Scope) -> None:
        """A tuple's fields are named by their indexes, and are no symbols."""
        named = [member for member in parts(body) if member.type == "field_declaration"]
        types = {
            name_of(field.child_by_field_name("name")): field.child_by_field_name("type") for field in named
        }
        self.fields += [(owner, field) for field in named]
        for key, written in (*types.items(), *enumerate(body.children_by_field_name("type") if body else [])):
            self.forms[f"{owner}.{FIELD}{key}"] = UNLISTED
            self.record(f"value:{owner}.{FIELD}{key}", partial(self.annotated, written, scope))

    def define_fields(self) -> None:
        """A field is a symbol unless a method of this file has its name."""
        for owner, node in self.fields:
            key = name_of(node.child_by_field_name("name"))
            if self.forms.get(f"{owner}.{key}", "field") == "field":
                self.define_item(f"{owner}.{key}", "field", node)
                self.forms[f"{owner}.{FIELD}{key}"] = "field"

    def _derives(self, node: Node, own: Term, scope: Scope) -> None:
        for attribute in attributes_of(node):
            if text_of(attribute.children[0]) == "derive":
                for path, _, _ in macros.paths_in(attribute.children[-1]):
                    self.bases.append(
                        (own, path[-1], self.path([name_of(part) for part in path], TYPES, scope))
                    )

    def implementation(self, node: Node, scope: Scope) -> None:
        type_node, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
        while type_node is not None and type_node.type in ("reference_type", "dynamic_type"):
            type_node = parts(type_node)[-1]
        given = parts(type_node and type_node.child_by_field_name("type_arguments"))
        inner = self._generic(node, scope, [text_of(one) for one in given if one.type != "lifetime"])
        own = self.named_type(type_node, inner)
        self.pass_over(type_node, type_node and type_node.child_by_field_name("type"))
        inner.bind("Self", own)
        inner.bind(SELF_TYPE, partial(self.annotated, type_node, inner))
        if trait is not None and not any(child.type == "!" for child in node.children):
            self._implements(own, trait, inner)
            if self.terms.rows[own].op == Op.NAME:
                self._gain(segments(type_node)[-1], self.terms.rows[own].text, node, trait, inner)
        # The methods of a type with no name of its own, such as a slice, go under the trait's.
        written = segments(type_node) or (
            [text_of(type_node)] if text_of(type_node).isalnum() else segments(trait)
        )
        self._members(
            node, scope.prefix + written[-1] if scope.prefix is not None and written else None, inner
        )

    def _gain(self, short: str, own: str, node: Node, trait: Node, scope: Scope) -> None:
        """What an `impl` adds to its type's bases: the trait, or what a standard one stands for."""
        if own not in self.listed.setdefault(f"impls:{short}", []):
            self.listed[f"impls:{short}"].append(own)
        self.declares.add(modules.method_key(short))
        associated = {
            name_of(member.child_by_field_name("name")): member.child_by_field_name("type")
            for member in parts(node.child_by_field_name("body"))
            if member.type == "type_item"
        }
        match segments(trait)[-1:]:
            case ["Deref"]:
                self.record(f"gains:{own}", partial(self.annotated, associated.get("Target"), scope))
            case ["Iterator" | "IntoIterator"]:
                self.record(
                    f"gains:{own}",
                    lambda: self.terms.add(
                        Op.LIBRARY, "Iterator", self.annotated(associated.get("Item"), scope)
                    ),
                )
            case _:
                self.record(f"gains:{own}", partial(self.annotated, trait, scope))

    def _members(self, node: Node, owner: str | None, scope: Scope) -> None:
        body = node.child_by_field_name("body")
        self.visit((child for child in parts(node) if child != body), scope)
        op, own, _ = self.terms.rows[self.path(["Self"], TYPES, scope)]
        for member in parts(body):
            self.pass_over(member.child_by_field_name("name"))
            if member.type not in (*_FUNCTIONS, "const_item"):
                self.enter(member, scope)
                continue
            name = owner and f"{owner}.{name_of(member.child_by_field_name('name'))}"
            if name:
                self.define_item(name, "field" if member.type == "const_item" else "method", member)
                short, is_inherent = ".".join(name.split(".")[-2:]), node.child_by_field_name("trait") is None
                self.listed.setdefault(f"self:{short}", []).append(
                    [name, own if op == Op.NAME else "", is_inherent]
                )
                self.declares.add(modules.method_key(short))
            self._body(member, name, scope, _type_parameters(node))

    def function(self, node: Node, scope: Scope) -> None:
        local = partial(self._signature, node, [])
        if name := self._item(node, scope, "function", VALUES, local=local):
            self.define_item(name, "function", node)
            if is_test(node):
                self.tests.append((name, line_of(node)))
        self._body(node, name, scope, [])

    def constant(self, node: Node, scope: Scope) -> None:
        local = partial(self.annotated, node.child_by_field_name("type"), scope)
        if (name := self._item(node, scope, "variable", VALUES, local=local)) and not name.endswith("_"):
            self.define_item(name, "variable", node)
        self._body(node, name, scope, [])

    def _body(self, node: Node, name: str | None, scope: Scope, outer: list[Node]) -> None:
        """`outer` has the type parameters of the `impl` around it."""
        if node.type not in _FUNCTIONS:
            if name:
                self.record(f"value:{name}", partial(self.annotated, node.child_by_field_name("type"), scope))
            self.enter(node, scope)
            return
        inner = self._generic(node, scope, [])
        if own := scope.find(SELF_TYPE):
            inner.bind(variable("self"), own.term)
        if name:
            self.record(f"signature:{name}", partial(self._signature, node, outer))
        self.closure(node, inner)

    def _signature(self, node: Node, outer: list[Node]) -> Term:
        """A function with no `self`, such as `new`, infers its type's variables too."""
        if (scope := self.scopes.get(node.id)) is None:
            return UNKNOWN
        has_self = any(one.type == "self_parameter" for one in parts(node.child_by_field_name("parameters")))
        listed = _type_parameters(node) + ([] if has_self else outer)
        bindings = (scope.find(name_of(parameter.child_by_field_name("name"))) for parameter in listed)
        return self.signature(node, scope, (binding.term() for binding in bindings if binding))
