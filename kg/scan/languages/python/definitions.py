"""Reads a whole file: its classes and functions, and from them its symbols, outline and references."""

import builtins
import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

from tree_sitter import Node

from kg.scan.languages.python import scopes
from kg.scan.languages.python import terms as t
from kg.scan.languages.python.annotations import type_comments
from kg.scan.languages.python.expressions import label_of, parts_of
from kg.scan.languages.python.modules import package_key
from kg.scan.languages.python.scopes import Scope
from kg.scan.languages.python.statements import StatementReader
from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, Syntax, line_of, symbols, text_of

_SILENT_BUILTINS = frozenset(dir(builtins)) - {"eval", "exec", "_"}
_IMPLICIT_CLASS_METHODS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})
_PROPERTY_ENDINGS = ("property", "reify", "_attribute", "_attr")
_ACCESSORS = frozenset({"setter", "deleter"})
_TOP_LEVEL = re.compile(
    rb"^(?:(?:async )?def |class (?P<class>\w+).*\n++(?=(?P<indent>[ \t]*)))", re.MULTILINE
)


class Base(NamedTuple):
    class_: str
    term: str
    label: str
    line: int


def _is_stray(definition: Node) -> bool:
    """Whether recovery from a syntax error has left an indented definition at the top level."""
    parent = definition.parent
    return definition.start_point[1] > 0 and parent is not None and parent.type != "block"


class FileReader(StatementReader):
    def __init__(self, path: str, syntax: Syntax) -> None:
        super().__init__(syntax.source)
        self._path, self._syntax = path, syntax
        self._definitions: list[Definition] = []
        self._outline: dict[str, Any] = {}
        self._bases: list[Base] = []
        self._in_function = False
        self._is_broken = syntax.root.has_error
        self._headers = list(_TOP_LEVEL.finditer(syntax.source)) if self._is_broken else []
        self.type_only = path.lower().endswith(".pyi")
        self.type_comments = type_comments(syntax.source)
        self.is_script = syntax.source.startswith(b"#!")

    def read(self) -> Parsed:
        self.search(self._syntax.root)
        references = {
            "imports": self.imports,
            "bases": self._bases,
            "calls": self._grouped_calls(),
        }
        too_deep = (
            f"an expression at line {self.too_deep_at} is nested too deeply" if self.too_deep_at else ""
        )
        folder, _, name = self._path.rpartition("/")
        return Parsed(
            symbols=symbols(self._syntax, self._definitions),
            outline=self._finished_outline(),
            references=references,
            declares=[package_key(folder.rpartition("/")[2])] if name == "__init__.py" else [],
            problem=self._syntax.problem() or too_deep,
        )

    def _grouped_calls(self) -> dict[str, dict[str, list[int]]]:
        """For each owner, the lines of each `label term`."""
        silent = _SILENT_BUILTINS.difference(self.module.names, self.assigned_globals)
        grouped: dict[str, dict[str, list[int]]] = {}
        for owner, term, label, line in self.calls:
            if self.stars or term[1:] not in silent or term[0] not in (t.GLOBAL, t.UNBOUND):
                lines = grouped.setdefault(owner, {}).setdefault(f"{label} {term}", [])
                if line not in lines[-1:]:
                    lines.append(line)
        return grouped

    def _finished_outline(self) -> dict[str, Any]:
        outline = self._outline | self.module.names
        for name, assigned in self.assigned_globals.items():
            outline[name] = self.module.declared.get(name) or t.either([outline.get(name, ""), *assigned])
        for member, assigned in self.assigned_members.items():
            if member in self.declared_members:
                outline[member] = self.declared_members[member]
            elif not outline.get(member, "").startswith(t.PROPERTY):
                known = [outline[member], *assigned] if outline.get(member) else assigned
                outline[member] = t.either(known) or t.BLANK
        if self.is_script:
            outline[t.SCRIPT] = True
        if self.stars:
            outline[t.STARS] = self.stars
        if self.exports is not None:
            outline |= {t.EXPORTS + name: True for name in ("", *self.exports)}
        return outline

    def _decorated(self, node: Node) -> None:
        definition = node.child_by_field_name("definition")
        lines = (parts_of(part) for part in node.named_children if part.type == "decorator")
        decorators = [parts[0] for parts in lines if parts]
        if definition:
            self._definition(definition, node, decorators)

    def _definition(self, node: Node, whole: Node | None = None, decorators: Sequence[Node] = ()) -> None:
        name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        name, is_class = text_of(name_node), node.type == "class_definition"
        if not name:
            return
        outer = self.owner, self.own_class, self.scope, self._in_function
        qualified = ""
        if is_stray := self._is_broken and self.scope is self.module and _is_stray(whole or node):
            self.owner = self.own_class = self._class_around(whole or node)
            self._in_function = not self.own_class
        if not self._in_function:
            self.owner = qualified = f"{self.owner}.{name}" if self.owner else name
            form = "class" if is_class else "method" if self.own_class else "function"
            self._definitions.append(Definition(qualified, form, whole or node, name_node, body))
        decorated = {self._decorator(decorator) for decorator in decorators}
        term = self._class(node, qualified) if is_class else self._function(node, name, qualified, decorated)
        self.owner, self.own_class, self.scope, self._in_function = outer
        if is_stray:
            if qualified:
                self._outline.setdefault(qualified, term)
        elif not decorated & _ACCESSORS:
            self.scope.declared.pop(name, None)
            self.bind(name, term)

    def _class_around(self, node: Node) -> str:
        """The top-level class of which a stray definition is a member, going by indentation, or ""."""
        index = bisect_left(self._headers, node.start_byte, key=re.Match.start)
        header = self._headers[index - 1] if index else None
        if not header or not header["class"] or len(header["indent"] or "") != node.start_point[1]:
            return ""
        name = header["class"].decode()
        return name if self.module.names.get(name) == t.CLASS + name else ""

    def _decorator(self, node: Node) -> str:
        """Notes the call, which counts as the decorated symbol's, and returns the decorator's last name."""
        term = self.value(node)
        callee = node.child_by_field_name("function")
        name = text_of(callee or node).rpartition(".")[2]
        if callee is None and name not in _ACCESSORS:
            self.note_call(term, label_of(node), node)
        return name

    def _class(self, node: Node, qualified: str) -> str:
        bases = []
        for base in parts_of(node.child_by_field_name("superclasses")):
            term = self.value(base)
            if base.type not in ("keyword_argument", "dictionary_splat"):
                bases.append(term)
                if qualified:
                    self._bases.append(Base(qualified, term, label_of(base), line_of(base)))
        self.own_class = qualified
        self.scope = scope = Scope(scopes.CLASS, self.scope)
        self.value(node.child_by_field_name("body"))
        if not qualified:
            return t.FOREIGN
        if bases:
            self._outline[t.bases_key(qualified)] = bases
        for name, term in scope.names.items():
            is_object = term.endswith((f" {t.CALL}", f" {t.INSTANCE}"))
            member = f"{qualified}.{name}"
            self._outline[member] = t.then(term, t.DESCRIBED) if is_object else term
            if name in scope.declared:
                self.declared_members[member] = self._outline[member]
        return t.CLASS + qualified

    def _function(self, node: Node, name: str, qualified: str, decorated: set[str]) -> str:
        first = t.UNKNOWN
        if qualified and self.own_class and "staticmethod" not in decorated:
            takes_class = name in _IMPLICIT_CLASS_METHODS or decorated & {"classmethod", "classproperty"}
            first = t.RECEIVER + self.own_class if takes_class else t.self_of(self.own_class)
        declared = self._declared_result(node, first)
        commented: list[str] = []
        if self.type_comments and (signature := self._signature_comment(node)):
            takes, _, gives = signature.rpartition("->")
            commented, declared = self.annotation(takes).parameters(), self.annotation(gives).term()
        self.enter_function(node.child_by_field_name("parameters"), first, commented)
        self._in_function = True
        start = len(self.calls)
        self.value(node.child_by_field_name("body"))
        result = self._finish_body(start)
        result = declared or result
        if decorated & {"contextmanager", "asynccontextmanager"}:
            result = t.wrap(t.CONTEXT, t.then(result, t.ELEMENT))
        if not qualified:
            return t.wrap(t.CLOSURE, result)
        key = t.result_key(qualified)
        if "overload" in decorated and key in self._outline:
            result = t.then(t.either([self._outline[key], result]), t.COMMON)
        if result and not decorated & _ACCESSORS:
            self._outline[key] = result
        is_property = (
            first and decorated and any(name.lower().endswith(_PROPERTY_ENDINGS) for name in decorated)
        )
        return (t.PROPERTY if is_property else t.FUNCTION) + qualified

    def _signature_comment(self, node: Node) -> str:
        colons = (part.end_byte for part in node.children if part.type == ":")
        return next((text for end in colons if "->" in (text := self.type_comments.get(end, ""))), "")

    def _declared_result(self, node: Node, first: str) -> str:
        annotation = node.child_by_field_name("return_type")
        if annotation and first and (parameters := parts_of(node.child_by_field_name("parameters"))):
            own_type, result = text_of(parameters[0].child_by_field_name("type")), text_of(annotation)
            if own_type == result or own_type.lower() == f"type[{result.lower()}]":  # `Self`, the old way
                return t.self_of(self.own_class)
        return self.annotated(annotation)

    def _finish_body(self, first_call: int) -> str:
        """Returns the term of what the function's own statements return or yield."""
        scope = self.scope
        result = t.wrap(t.SEQUENCE, t.either(scope.yields)) if scope.yields else t.either(scope.results)
        if result.endswith(f" {t.EITHER}"):  # which one comes back depends on the arguments
            result = t.then(result, t.COMMON)
        # A loop or a closure may use a local above its first assignment, where it looked like a global.
        if scope.free.isdisjoint(scope.names):
            return result
        late = {t.GLOBAL + name for name in scope.free if name in scope.names and name not in scope.shared}

        def settled(term: str) -> str:
            if late.isdisjoint(term.split(" ")):
                return term
            term = " ".join(
                scope.names[part[1:]] or t.BLANK if part in late else part for part in term.split(" ")
            )
            return term if len(term) <= t.MAX_CHARS and late.isdisjoint(term.split(" ")) else t.UNKNOWN

        self.calls[first_call:] = [call._replace(term=settled(call.term)) for call in self.calls[first_call:]]
        return settled(result)

    handlers = StatementReader.handlers | {
        "decorated_definition": _decorated,
        "function_definition": _definition,
        "class_definition": _definition,
    }
