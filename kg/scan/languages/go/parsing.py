"""One Go file's imports, declarations and uses.

Beside the keys of every evaluated outline, it has `methods:TYPE`, the names of those in this file;
`interfaces:FIRST` (see `interface_key`); and terms under `embeds:TYPE`.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from tree_sitter import Node

from kg.scan.languages.go.builds import SYSTEMS
from kg.scan.languages.go.expressions import Expressions, declared_in, type_name
from kg.scan.languages.inference.terms import UNKNOWN, Op, Term, class_variable
from kg.scan.languages.inference.usages import Candidate, Given
from kg.scan.languages.inference.walk import Handlers, Meaning, Scope, Uses, Walk, handling, term_of
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax, line_of, parts, text_of

_SYSTEMS = "|".join(sorted(SYSTEMS))
_NAMED_CODE = ("identifier", "selector_expression")


class References(Uses):
    imports: list[tuple[str, str, int]]  # alias, path and line
    assertions: list[tuple[Term, Term, int]]  # implementer, interface and line
    types: list[tuple[str, int]]  # those that may satisfy an interface, with their lines


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_go")


def declaration_key(folder: str, name: str) -> str:
    return f"go:{folder}:{name}"


def methods_key(folder: str, type_: str) -> str:
    """Declared by each file with a method of this type."""
    return f"go-methods:{folder}:{type_}"


def interface_key(first: str) -> str:
    """Declared by each file with an interface whose first method, or else an embedded type, is so named."""
    return f"go-interface:{first}"


def parse(path: str, text: str) -> Parsed:
    syntax = Syntax(grammar(path), text if text.endswith("\n") else text + "\n")
    walk = _File(syntax)
    walk.run(Scope(None, ""))
    references: References = {
        **walk.uses(),
        "imports": walk.imports,
        "assertions": [(value(), interface(), line) for value, interface, line in walk.assertions],
        "types": walk.concrete,
    }
    system = re.search(rf"_({_SYSTEMS})(?:_[a-z0-9]+)?(?:_test)?\.go$", path)
    outline = walk.outline() | {
        "package": walk.package,
        "constraint": system[1] if system else walk.constraint,
        "imports": sorted([alias, import_path] for alias, import_path, _ in walk.imports),
    }
    outline |= {f"methods:{owner}": sorted(listed) for owner, listed in walk.methods.items()}
    outline |= {f"interfaces:{first}": sorted(listed) for first, listed in walk.interfaces.items()}
    folder = path.rpartition("/")[0]
    declares = [declaration_key(folder, name) for name, form in walk.forms.items() if form != "field"]
    declares += [methods_key(folder, owner) for owner in walk.methods]
    declares += map(interface_key, walk.interfaces)
    return Parsed(walk.symbols(), dict(sorted(outline.items())), references, declares, syntax.problem())


class _File(Expressions):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax, "go")
        self.package = self.constraint = ""
        self.imports: list[tuple[str, str, int]] = []
        self.assertions: list[tuple[partial[Term], partial[Term], int]] = []
        self.concrete: list[tuple[str, int]] = []
        self.methods: dict[str, list[str]] = {}
        self.interfaces: dict[str, list[str]] = {}
        self._literal_types: dict[int, Meaning] = {}

    def _define(self, name: str, form: str, node: Node, name_node: Node | None) -> None:
        if name.rpartition(".")[2] != "_":
            self.define(name, form, node, name_node, node.child_by_field_name("body"))

    def package_clause(self, node: Node, scope: Scope) -> None:
        self.package = text_of(next(iter(parts(node)), None))

    def comment(self, node: Node, scope: Scope) -> None:
        if not self.package and (found := re.match(r"//(?:go:build| \+build) (.*)", text_of(node))):
            self.constraint = self.constraint or found[1].strip()

    def import_spec(self, node: Node, scope: Scope) -> None:
        if import_path := text_of(node.child_by_field_name("path"))[1:-1]:
            self.imports.append((text_of(node.child_by_field_name("name")), import_path, line_of(node)))

    def _bind_type_parameters(self, node: Node, scope: Scope, function: str = "") -> None:
        for index, (name, item) in enumerate(declared_in(node.child_by_field_name("type_parameters"))):
            label = f"{text_of(name)} of {function}" if function else class_variable(index)
            scope.bind(text_of(name), partial(self._variable, label, item.child_by_field_name("type"), scope))

    def _variable(self, label: str, constraint: Node | None, scope: Scope) -> Term:
        return self.terms.add(Op.VARIABLE, label, self.annotated(constraint, scope))

    def function(self, node: Node, scope: Scope) -> None:
        inner, body, name_node = (
            Scope(scope),
            node.child_by_field_name("body"),
            node.child_by_field_name("name"),
        )
        self._bind_type_parameters(node, inner, text_of(name_node))
        for field in ("receiver", "parameters", "result"):
            listed = node.child_by_field_name(field)
            for name, item in declared_in(listed) if listed and listed.type == "parameter_list" else ():
                if name is not None and body is not None:
                    inner.bind(text_of(name), partial(self.parameter, item, inner), body.start_byte)
        if node.type != "func_literal":
            receiver = next(iter(parts(node.child_by_field_name("receiver"))), None)
            owner = type_name(receiver and receiver.child_by_field_name("type"))
            if owner is not None and owner.parent is not None and owner.parent.type == "generic_type":
                for index, variable in enumerate(parts(parts(owner.parent)[-1])):
                    inner.bind(text_of(variable), self.terms.add(Op.VARIABLE, class_variable(index), UNKNOWN))
            self._declare_function(text_of(owner), node, inner)
        self.enter(node, inner)

    def _declare_function(self, owner: str, node: Node, scope: Scope) -> None:
        name_node = node.child_by_field_name("name")
        name = f"{owner}.{text_of(name_node)}".lstrip(".")
        self._define(name, "method" if owner else "function", node, name_node)
        self.record(f"signature:{name}", partial(self.signature, node, scope))
        if owner:
            self.methods.setdefault(owner, []).append(text_of(name_node))

    def parameter_declaration(self, node: Node, scope: Scope) -> None:
        self.visit([node.child_by_field_name("type")], scope)

    def type_spec(self, node: Node, scope: Scope) -> None:
        name_node, shape = node.child_by_field_name("name"), node.child_by_field_name("type")
        name, inner = text_of(name_node), Scope(scope)
        self.pass_over(name_node)
        self._bind_type_parameters(node, inner)
        self.enter(node, inner)
        if scope.prefix is None or shape is None:
            scope.bind(name, partial(self.annotated, shape, inner), node.start_byte)
            return
        self._define(name, "class" if shape.type == "struct_type" else "type", node, name_node)
        if shape.type == "interface_type":
            self._interface(name, shape, inner)
        elif node.type == "type_alias":
            self.record(f"alias:{name}", partial(self.annotated, shape, inner))
        else:
            self.concrete.append((name, line_of(node)))
            if shape.type == "struct_type":
                self._struct(name, shape, inner)
            else:
                self.record(f"bases:{name}", partial(self.annotated, shape, inner))

    def _struct(self, owner: str, shape: Node, scope: Scope) -> None:
        for name_node, field in declared_in(parts(shape)[0]):
            written = field.child_by_field_name("type")
            if name_node is None and written is not None:
                self._embed(owner, written, scope)
            name = f"{owner}.{text_of(name_node or type_name(written))}"
            self._define(name, "field", field, name_node)
            self.record(f"value:{name}", partial(self.annotated, written, scope))

    def _interface(self, owner: str, shape: Node, scope: Scope) -> None:
        embedded = []
        for member in parts(shape):
            if member.type == "method_elem":
                self._declare_function(owner, member, scope)
            elif len(only := parts(member)) == 1 and only[0].type != "negated_type":
                self._embed(owner, only[0], scope)
                embedded.append(text_of(type_name(only[0])))
        for first in self.methods.get(owner, [])[:1] or embedded:
            self.interfaces.setdefault(first, []).append(owner)

    def _embed(self, owner: str, written: Node, scope: Scope) -> None:
        self.pass_over(written, written.child_by_field_name("type"))
        self.inherits(owner, written, partial(self.value, written, scope))
        for key in ("bases", "embeds"):
            self.record(f"{key}:{owner}", partial(self.annotated, written, scope))

    def variables(self, node: Node, scope: Scope) -> None:
        declared = node.child_by_field_name("type")
        values = parts(node.child_by_field_name("value") or node.child_by_field_name("right"))
        targets = node.children_by_field_name("name") or parts(node.child_by_field_name("left"))
        named = [target for target in targets if target.is_named]
        for index, target in enumerate(named):
            name = text_of(target)
            meaning = partial(self.annotated, declared, scope)
            if declared is None:
                meaning = partial(self._assigned, values, index, len(named), scope)
            if name == "_":
                if declared is not None and index < len(values):  # var _ Reader = (*File)(nil)
                    sides = partial(self.value, values[index], scope), partial(self.value, declared, scope)
                    self.assertions.append((*sides, line_of(node)))
                    self.pass_over(declared)
            elif scope.prefix is not None:
                self._define(name, "variable", node, target)
                self.record(f"value:{name}", meaning)
            elif not scope.binds(name):  # `:=` on a name of the same scope assigns to it
                scope.bind(name, meaning, node.end_byte)
        self.visit([declared, *values], scope)

    def constants(self, node: Node, scope: Scope) -> None:
        """A constant with no value of its own repeats the type of the one before."""
        last = None
        for spec in parts(node):
            last = spec if spec.child_by_field_name("value") else last
            self.variables(spec, scope)
            for name in (
                spec.children_by_field_name("name") if last and last != spec and scope.prefix == "" else ()
            ):
                self.record(
                    f"value:{text_of(name)}",
                    partial(self.annotated, last and last.child_by_field_name("type"), scope),
                )

    def _assigned(self, values: list[Node], index: int, targets: int, scope: Scope) -> Term:
        if len(values) == 1 and targets > 1 and values[0].type == "call_expression":
            return self.terms.of(Op.TYPE, self.terms.member(self.value(values[0], scope), str(index)))
        value = self.value(values[index] if index < len(values) else None, scope)
        return value if self.terms.rows[value].op == Op.SIGNATURE else self.terms.of(Op.TYPE, value)

    def range_or_receive(self, node: Node, scope: Scope) -> None:
        source = node.child_by_field_name("right")
        if not any(child.type == ":=" for child in node.children):
            self.enter(node, scope)
            return
        ops = (Op.KEY, Op.ELEMENT) if node.type == "range_clause" else (Op.TYPE, Op.KEY)
        for name, op in zip(parts(node.child_by_field_name("left")), ops, strict=False):
            scope.bind(
                text_of(name), partial(self._part, op, partial(self.value, source, scope)), node.end_byte
            )
        self.visit([source], scope)

    def _part(self, op: Op, whole: Meaning) -> Term:
        return self.terms.of(op, term_of(whole))

    def type_switch(self, node: Node, scope: Scope) -> None:
        outer, alias = Scope(scope), node.child_by_field_name("alias")
        unchanged = partial(
            self._part, Op.TYPE, partial(self.value, node.child_by_field_name("value"), outer)
        )
        for child in reversed(parts(node)):
            inner = Scope(outer) if child.type.endswith("_case") else outer
            types = [found for found in child.children_by_field_name("type") if found.is_named]
            for name in parts(alias) if inner is not outer else ():
                meaning = partial(self.annotated, types[0], outer) if len(types) == 1 else unchanged
                inner.bind(text_of(name), meaning, types[-1].end_byte if types else 0)
            self.visit([child] if child != alias else [], inner)

    def composite(self, node: Node, scope: Scope) -> None:
        if body := node.child_by_field_name("body"):
            self._literal_types[body.id] = partial(self.value, node, scope)
        self.enter(node, scope)

    def elements(self, node: Node, scope: Scope) -> None:
        """A struct's keys are its fields, and an inner literal may leave its type out."""
        whole = self._literal_types.get(node.id, UNKNOWN)
        for element in parts(node):
            *key, value = [
                inner
                for part in (parts(element) if element.type == "keyed_element" else [element])
                for inner in parts(part)
            ] or [element]
            if value.type == "literal_value":
                self._literal_types[value.id] = partial(self._element_of, whole)
            if key and key[0].type == "identifier":
                self.pass_over(key[0])
                self.mentions(key[0], partial(self._key, whole, key[0], scope), is_quiet=True)
        self.enter(node, scope)

    def _element_of(self, whole: Meaning) -> Term:
        op, _, arguments = self.terms.rows[term := term_of(whole)]
        return arguments[-1] if op == Op.LIBRARY and arguments else self.terms.of(Op.ELEMENT, term)

    def _key(self, whole: Meaning, key: Node, scope: Scope) -> Term:
        is_container = self.terms.rows[term := term_of(whole)].op == Op.LIBRARY
        return self.value(key, scope) if is_container else self.terms.member(term, text_of(key))

    def name(self, node: Node, scope: Scope) -> None:
        if node.id not in self.passed:
            self.mentions(node, partial(self.value, node, scope))

    def selector(self, node: Node, scope: Scope) -> None:
        if inner := parts(node):
            if node.id not in self.passed:
                self.mentions(inner[-1], partial(self.value, node, scope))
            self.visit(inner[:1], scope)

    def call(self, node: Node, scope: Scope) -> None:
        callee = node.child_by_field_name("function") or node.child_by_field_name("type")
        while callee is not None and callee.type in (
            "index_expression",
            "generic_type",
            "type_instantiation_expression",
        ):
            callee = parts(callee)[0]  # `F[int]()`
        if callee is not None:
            self.pass_over(callee)
            self.calls(callee, partial(self.value, callee, scope))
            self._note_call(node, callee, scope)
        self.enter(node, scope)

    def _note_call(self, node: Node, callee: Node, scope: Scope) -> None:
        field, operand = callee.child_by_field_name("field"), callee.child_by_field_name("operand")
        if field is not None and operand is not None and self.wiring.table.wants(text_of(field)):
            spelled = text_of(operand) if operand.type == "identifier" else ""
            meanings = (
                partial(self.value, callee, scope),
                partial(self._arguments, node, scope),
                partial(self.value, node, scope),
            )
            self.wiring.candidates.append(Candidate("call", text_of(field), field, spelled, *meanings))

    def _arguments(self, call: Node, scope: Scope) -> Iterator[Given]:
        for argument in parts(call.child_by_field_name("arguments")):
            if argument.type.endswith("string_literal"):
                yield Given("", [text_of(argument)[1:-1]])
            elif method := re.fullmatch(
                r"http\.Method(\w+)", text_of(argument) if argument.type in _NAMED_CODE else ""
            ):
                yield Given("", [method[1]])
            else:
                yield Given("", [], self._code(argument, scope))

    def _code(self, node: Node, scope: Scope) -> Term:
        """The code that an argument names, through `wrap(handler)` and `makeHandler(db)`."""
        while node.type == "call_expression":
            last = parts(node.child_by_field_name("arguments"))[-1:]
            is_wrapped = last and self.terms.rows[self.value(last[0], scope)].op in (
                Op.NAME,
                Op.MEMBER,
                Op.SIGNATURE,
                Op.CALL,
            )
            node = last[0] if is_wrapped else parts(node)[0]
        return self.value(node, scope)

    handlers: ClassVar[Handlers] = handling(
        ("identifier type_identifier", name),
        ("selector_expression qualified_type", selector),
        ("package_clause", package_clause),
        ("comment", comment),
        ("import_spec", import_spec),
        ("function_declaration method_declaration func_literal", function),
        (
            "parameter_declaration variadic_parameter_declaration type_parameter_declaration",
            parameter_declaration,
        ),
        ("type_spec type_alias", type_spec),
        ("var_spec short_var_declaration", variables),
        ("const_declaration", constants),
        ("range_clause receive_statement", range_or_receive),
        ("type_switch_statement", type_switch),
        ("composite_literal", composite),
        ("literal_value", elements),
        ("call_expression type_conversion_expression", call),
        ("block if_statement for_statement expression_switch_statement", Walk.block),
        ("expression_case type_case default_case communication_case", Walk.block),
    )
