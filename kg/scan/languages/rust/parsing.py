"""One Rust file's modules, uses, items and calls.

Outline keys end in a name qualified by its inline modules. `type:` and `value:` are Rust's namespaces, and
hold an item's form and whether it is public. `mod:` holds a module's `#[path]`s. `use:` holds a target and
whether it is public for each `use` of a name, or of `*`. `result:`, `field:` and `alias:` hold targets.
`self:Type.method` lists each such method's full name, its type, and whether it is inherent.
`traits:Type` lists the type and the trait of each `impl`.
"""

from functools import partial
from typing import Any, ClassVar

from tree_sitter import Node

from kg.model import limits
from kg.scan.languages.lexical import (
    INSTANCE,
    Binding,
    Handlers,
    Scope,
    Target,
    Walk,
    handling,
    shown,
    step,
)
from kg.scan.languages.rust import macros, modules
from kg.scan.languages.rust.attributes import attributes_of, has_attribute, is_public, paths_of, string_of
from kg.scan.languages.rust.expressions import (
    FIELD,
    MACRO,
    callee,
    evaluate,
    instance_of,
    module_of,
    name_of,
    path_target,
    segments,
    use_tree,
    variable,
)
from kg.scan.languages.rust.patterns import Holds, bindings, unwrapped
from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, Enclosing, Syntax, check_nesting, line_of, parts, text_of

# Their arguments are not code of the file that they are in.
_QUOTING_MACROS = ("quote", "quote_spanned", "parse_quote", "parse_quote_spanned", "stringify", "cfg")
_INCLUDING_MACROS = ("include", "include_str", "include_bytes")
_FORMS = {
    "struct_item": "class",
    "union_item": "class",
    "enum_item": "class",
    "trait_item": "type",
    "type_item": "type",
}


def parse(path: str, text: str) -> Parsed:
    syntax = macros.read(text)
    walk = _File(syntax)
    walk.run(Scope(None, ""))
    outline = walk.outline | {key: binding.target() or [] for key, binding in walk.entries.items()}
    outline["modules"] = sorted({name for name, _ in walk.modules})
    enclosing = Enclosing(walk.definitions)
    paths = [(path_target(names, scope), line) for names, scope, line in walk.paths]
    references = {
        "modules": walk.modules,
        "uses": [
            (path_target(names, scope) if nested else [module_of(scope), "::".join(names)], line)
            for names, scope, nested, line in walk.uses
        ],
        "paths": [(target, line) for target, line in paths if target],
        "includes": walk.includes,
        "calls": walk.calls(callee)
        + [
            [enclosing.name_at(node), target, shown(syntax, node), line_of(node)]
            for node, find in walk.found_calls
            if (target := find()) != []
        ],
        "bases": [
            [subject, evaluate(node, scope), shown(syntax, node), line_of(node)]
            for subject, node, scope in walk.bases
        ]
        + walk.derived,
    }
    declares = walk.declares | {
        modules.key(file) for name, _ in walk.modules for file in modules.candidates(path, name, outline.get)
    }
    return Parsed(
        walk.symbols(), dict(sorted(outline.items())), references, sorted(declares), syntax.problem()
    )


def _member_call(path: list[str], members: list[str], scope: Scope, at: int) -> Target | None:
    return step(path_target(path, scope, at), *members)


def _macro_call(path: list[str], scope: Scope) -> Target | None:
    return [] if scope.find(f"{path[0]}!") else _member_call(path, [MACRO], scope, -1)


class _File(Walk):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.outline: dict[str, Any] = {}
        self.entries: dict[str, Binding] = {}
        self.declares: set[str] = set()
        self.modules: list[tuple[str, int]] = []
        self.uses: list[tuple[list[str], Scope, bool, int]] = []
        self.paths: list[tuple[list[str], Scope, int]] = []
        self.includes: list[tuple[str, str, int]] = []
        self.found_calls: list[tuple[Node, partial[Target | None]]] = []
        self.bases: list[tuple[Target | None, Node, Scope]] = []
        self.derived: list[list[Any]] = []

    def _item(self, node: Node, scope: Scope, form: str, *namespaces: str) -> str | None:
        """Record an item, and return its qualified name. One inside a function only hides other names."""
        name = name_of(node.child_by_field_name("name"))
        if scope.prefix is None:
            scope.bind(name, [])
            return None
        for namespace in namespaces:
            self.outline[f"{namespace}:{scope.prefix}{name}"] = [form, is_public(node)]
        return scope.prefix + name

    def _define(self, name: str, form: str, node: Node) -> None:
        self.definitions.append(
            Definition(name, form, node, node.child_by_field_name("name"), node.child_by_field_name("body"))
        )

    def module(self, node: Node, scope: Scope) -> None:
        body = node.child_by_field_name("body")
        if (name := self._item(node, scope, "inline" if body else "module", "type")) is None:
            self.block(node, scope)
            return
        known = self.outline.setdefault(f"mod:{name}", [])
        known += [file for file in paths_of(node) if file not in known]
        if has_attribute(node, b"macro_use"):
            self.outline[f"macro_use:{name}"] = True
        if body is None:
            self.modules.append((name, line_of(node)))
        else:
            check_nesting(name.count("."), limits.DEFINITION_NESTING)
            self.enter(body, Scope(None, f"{name}."))

    def _use(self, name: str, path: list[str], node: Node, scope: Scope, public: bool) -> None:
        target = [module_of(scope), "::".join(path)]
        is_nested = scope.prefix is None and name != path[0]
        self.uses.append((path, scope, is_nested, line_of(node)))
        if scope.prefix is not None:
            self.outline.setdefault(f"use:{scope.prefix}{name}", []).append([target, public])
        elif is_nested:
            scope.bind(name, partial(path_target, path, scope))

    def use(self, node: Node, scope: Scope) -> None:
        for name, path, leaf in use_tree(node.child_by_field_name("argument")):
            if path:
                self._use(name, path, leaf, scope, is_public(node))

    def extern_crate(self, node: Node, scope: Scope) -> None:
        name = name_of(node.child_by_field_name("name"))
        alias = name_of(node.child_by_field_name("alias")) or name
        path = ["crate"] if name == "self" else ["", name]
        self._use(alias, path, node, scope, is_public(node))
        if scope.prefix == "" and alias != name:
            self.outline[f"extern:{alias}"] = name

    def _generic(self, node: Node, scope: Scope) -> Scope:
        inner = Scope(scope)
        for parameter in parts(node.child_by_field_name("type_parameters")):
            inner.bind(name_of(parameter.child_by_field_name("name")), None)
        return inner

    def type_item(self, node: Node, scope: Scope) -> None:
        namespaces = ("type", "value") if node.type == "struct_item" else ("type",)
        name = self._item(node, scope, _FORMS[node.type], *namespaces)
        inner, body = self._generic(node, scope), node.child_by_field_name("body")
        own = [module_of(scope), name.rpartition(".")[2]] if name else None
        inner.bind("Self", own)
        if name is not None:
            self._define(name, _FORMS[node.type], node)
            self._derives(node, own, scope)
            self.bases += [
                (own, bound, inner) for bound in parts(node.child_by_field_name("bounds")) if segments(bound)
            ]
            if node.type == "type_item":
                self.entries[f"alias:{name}"] = Binding(
                    partial(evaluate, node.child_by_field_name("type"), inner)
                )
            self._fields(name, body, inner)
            for variant in (member for member in parts(body) if member.type == "enum_variant"):
                variant_name = f"{name}.{name_of(variant.child_by_field_name('name'))}"
                self.outline[f"variant:{variant_name}"] = True
                self._fields(variant_name, variant.child_by_field_name("body"), inner)
        self._members(node, name, inner)

    def _fields(self, owner: str, body: Node | None, scope: Scope) -> None:
        """A tuple's fields are named by their indexes."""
        types = {
            name_of(member.child_by_field_name("name")): member.child_by_field_name("type")
            for member in parts(body)
            if member.type == "field_declaration"
        }
        ordered = body.children_by_field_name("type") if body else []
        for name, type_node in (*types.items(), *enumerate(ordered)):
            self.entries[f"field:{owner}.{name}"] = Binding(partial(instance_of, type_node, scope))

    def _derives(self, node: Node, own: Target | None, scope: Scope) -> None:
        for attribute in attributes_of(node):
            if text_of(attribute.children[0]) == "derive":
                for path, _, _ in macros.paths_in(attribute.children[-1]):
                    names = [name_of(segment) for segment in path]
                    self.derived.append(
                        [own, [module_of(scope), "::".join(names)], names[-1], line_of(path[0])]
                    )

    def implementation(self, node: Node, scope: Scope) -> None:
        inner, type_node = self._generic(node, scope), node.child_by_field_name("type")
        while type_node is not None and type_node.type in ("reference_type", "dynamic_type"):
            type_node = parts(type_node)[-1]
        own = evaluate(type_node, inner)
        inner.bind("Self", own)
        trait = node.child_by_field_name("trait")
        if trait is not None and not any(child.type == "!" for child in node.children):
            self.bases.append((own, trait, inner))
            for name in segments(type_node)[-1:]:
                self.outline.setdefault(f"traits:{name}", []).append([own, evaluate(trait, inner)])
                self.declares.add(modules.method_key(name))
        # The methods of a type with no name of its own, such as a slice, go under the trait's.
        written = segments(type_node) or (
            [text_of(type_node)] if text_of(type_node).isalnum() else segments(trait)
        )
        self._members(
            node, scope.prefix + written[-1] if scope.prefix is not None and written else None, inner
        )

    def _members(self, node: Node, owner: str | None, scope: Scope) -> None:
        body = node.child_by_field_name("body")
        self.visit((child for child in parts(node) if child != body), scope)
        own = path_target(["Self"], scope)
        for member in parts(body):
            if member.type not in ("function_item", "function_signature_item"):
                self.enter(member, scope)
                continue
            name = owner and f"{owner}.{name_of(member.child_by_field_name('name'))}"
            if name:
                self._define(name, "method", member)
                short, is_inherent = ".".join(name.split(".")[-2:]), node.child_by_field_name("trait") is None
                self.outline.setdefault(f"self:{short}", []).append([name, own, is_inherent])
                self.declares.add(modules.method_key(short))
            self._body(member, name, scope, step(own, INSTANCE))

    def function(self, node: Node, scope: Scope) -> None:
        if name := self._item(node, scope, "function", "value"):
            self._define(name, "function", node)
        self._body(node, name, scope, None)

    def _body(self, node: Node, name: str | None, scope: Scope, receiver: Target | None) -> None:
        inner = self._generic(node, scope)
        inner.bind(variable("self"), receiver)
        if name and (returned := node.child_by_field_name("return_type")):
            self.entries[f"result:{name}"] = Binding(partial(instance_of, returned, inner))
        self.closure(node, inner)

    def closure(self, node: Node, scope: Scope) -> None:
        inner = Scope(scope)
        for parameter in parts(node.child_by_field_name("parameters")):
            declared = parameter.child_by_field_name("type") if parameter.type == "parameter" else None
            pattern = parameter.child_by_field_name("pattern") or parameter
            self._bind(pattern, declared and partial(instance_of, declared, inner), inner, node.start_byte)
        self.enter(node, inner)

    def _bind(self, pattern: Node | None, whole: Holds | None, scope: Scope, since: int) -> None:
        for name, holds in bindings(pattern, whole, scope):
            scope.bind(variable(name), holds, since)

    def let(self, node: Node, scope: Scope) -> None:
        declared, value = node.child_by_field_name("type"), node.child_by_field_name("value")
        whole = partial(instance_of, declared, scope) if declared else partial(evaluate, value, scope)
        self._bind(node.child_by_field_name("pattern"), whole, scope, node.end_byte)
        self.enter(node, scope)

    def branch(self, node: Node, scope: Scope) -> None:
        """What `if let` binds does not reach its `else`."""
        otherwise = node.child_by_field_name("alternative")
        self.visit([otherwise], scope)
        self.visit((child for child in parts(node) if child != otherwise), Scope(scope))

    def match(self, node: Node, scope: Scope) -> None:
        value = node.child_by_field_name("value")
        for arm in reversed(parts(node.child_by_field_name("body"))):
            inner = Scope(scope)
            whole = partial(evaluate, value, scope)
            self._bind(arm.child_by_field_name("pattern"), whole, inner, arm.start_byte)
            self.visit([arm], inner)
        self.visit([value], scope)

    def loop(self, node: Node, scope: Scope) -> None:
        inner, body = Scope(scope), node.child_by_field_name("body") or node
        element = partial(unwrapped, partial(evaluate, node.child_by_field_name("value"), scope))
        self._bind(node.child_by_field_name("pattern"), element, inner, body.start_byte)
        self.enter(node, inner)

    def constant(self, node: Node, scope: Scope) -> None:
        self._item(node, scope, "constant", "value")
        self.enter(node, scope)

    def call(self, node: Node, scope: Scope) -> None:
        self.called(node.child_by_field_name("function"), scope)
        self.enter(node, scope)

    def path(self, node: Node, scope: Scope) -> None:
        if names := segments(node):
            self.paths.append((names, scope, line_of(node)))
        start = node.child_by_field_name("path")
        if start is not None and (not names or start.type.startswith("generic")):
            self.visit([start], scope)

    def macro_definition(self, node: Node, scope: Scope) -> None:
        name = f"{name_of(node.child_by_field_name('name'))}!"
        if scope.prefix is None:
            scope.bind(name, [])
            return
        self._define(scope.prefix + name, "function", node)
        self.outline.setdefault(f"macro:{name}", []).append(
            [scope.prefix, has_attribute(node, b"macro_export")]
        )
        self.declares.add(modules.method_key(name))

    def macro_call(self, node: Node, scope: Scope) -> None:
        if (macro := node.child_by_field_name("macro")) and self._macro(
            segments(macro), macro, node.children[-1], scope
        ):
            self.visit([macro, node.children[-1]], scope)

    def _macro(self, path: list[str], node: Node, arguments: Node | None, scope: Scope) -> bool:
        """Record a macro's call. True if its arguments are code."""
        if not path:
            return False
        self.found_calls.append((node, partial(_macro_call, path, scope)))
        if path[-1] in _INCLUDING_MACROS:
            self.includes.append((path[-1], string_of(next(iter(parts(arguments)), None)), line_of(node)))
        return path[-1] not in _QUOTING_MACROS

    def tokens(self, node: Node, scope: Scope) -> None:
        quoted = set()
        for path, members, following in macros.paths_in(node):
            names, last = [name_of(segment) for segment in path], (members or path)[-1]
            if len(names) > 1:
                self.paths.append((names, scope, line_of(last)))
            if following == "(":
                steps = [("" if member == last else FIELD) + name_of(member) for member in members]
                self.found_calls.append((last, partial(_member_call, names, steps, scope, last.start_byte)))
            elif (
                following == "!" and (arguments := last.next_named_sibling) and arguments.type == "token_tree"
            ):
                quoted |= set() if self._macro(names, last, arguments, scope) else {arguments}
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
                        self.paths.append(([name_of(segment) for segment in path], scope, line_of(part)))
            elif part.type in ("scoped_identifier", "macro_invocation"):
                self.visit([part], scope)

    handlers: ClassVar[Handlers] = handling(
        ("mod_item", module),
        ("use_declaration", use),
        ("extern_crate_declaration", extern_crate),
        (" ".join(_FORMS), type_item),
        ("impl_item", implementation),
        ("function_item function_signature_item", function),
        ("closure_expression", closure),
        ("let_declaration let_condition", let),
        ("if_expression", branch),
        ("match_expression", match),
        ("for_expression", loop),
        ("const_item static_item", constant),
        ("call_expression", call),
        ("scoped_identifier scoped_type_identifier", path),
        ("macro_definition", macro_definition),
        ("macro_invocation", macro_call),
        ("token_tree", tokens),
        ("attribute", attribute),
        ("block while_expression", Walk.block),
        ("visibility_modifier", Walk.skip),
    )
