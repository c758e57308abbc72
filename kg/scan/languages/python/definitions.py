"""Reads a whole file: its classes and functions, and from them its symbols, outline and references."""

import builtins
import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

from tree_sitter import Node

from kg.scan.languages.python import generics, scopes
from kg.scan.languages.python import terms as t
from kg.scan.languages.python.annotations import type_comments
from kg.scan.languages.python.expressions import label_of, parts_of
from kg.scan.languages.python.modules import package_key
from kg.scan.languages.python.scopes import Scope
from kg.scan.languages.python.statements import StatementReader, docstring_in
from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, Syntax, line_of, symbols, text_of

_SILENT_BUILTINS = frozenset(dir(builtins)) - {"eval", "exec", "_"}
_IMPLICIT_CLASS_METHODS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})
_PROPERTY_ENDINGS = ("property", "reify", "_attribute", "_attr")
_ACCESSORS = frozenset({"setter", "deleter"})
_FIXTURE_NAME = re.compile(r"""fixture\([^()]*?\bname\s*=\s*["'](\w+)""")
_PARAMETRIZED = re.compile(rb"""parametrize\(\s*("[^"]*"|'[^']*'|[(\[][^)\]]*)""")
_IS_MODULE = re.compile(r"@\S+").fullmatch
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$")
_TOP_LEVEL = re.compile(
    rb"^(?:(?:async )?def |class (?P<class>\w+).*\n++(?=(?P<indent>[ \t]*)))", re.MULTILINE
)


class Base(NamedTuple):
    class_: str
    term: str
    reference: str
    label: str
    line: int


def _start(definition: Definition) -> int:
    return definition.node.start_byte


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
        outline = self._finished_outline()
        variables = self._name_variables(outline)
        references = {
            "imports": self.imports,
            "bases": self._bases,
            "uses": self._grouped_uses(),
            "wired": self.wired,
        }
        too_deep = (
            f"an expression at line {self.too_deep_at} is nested too deeply" if self.too_deep_at else ""
        )
        folder, _, name = self._path.rpartition("/")
        return Parsed(
            symbols=symbols(self._syntax, sorted([*self._definitions, *variables], key=_start)),
            outline=outline,
            references=references,
            declares=[package_key(folder.rpartition("/")[2])] if name == "__init__.py" else [],
            problem=self._syntax.problem() or too_deep,
        )

    def _grouped_uses(self) -> dict[str, dict[str, list[int]]]:
        """As `linking.References` has them. Modules are left out, and builtins that no star import hides."""
        silent = _SILENT_BUILTINS.difference(self.module.names, self.assigned_globals)
        modules = {
            t.GLOBAL + name
            for name, term in self.module.names.items()
            if _IS_MODULE(term) and name not in self.variables
        }
        grouped: dict[str, dict[str, list[int]]] = {}
        for owner, line, reference, label, term in self.uses:
            if (label or (reference and reference not in modules)) and (
                self.stars or reference[1:] not in silent
            ):
                key = f"{reference}\t{label}\t{term}" if label else reference
                lines = grouped.setdefault(key, {}).setdefault(owner, [])
                if line not in lines[-1:]:
                    lines.append(line)
        return grouped

    def _name_variables(self, outline: dict[str, Any]) -> list[Definition]:
        """Says in the outline which names are variables or fields, and returns their definitions.

        A function that is wrapped by hand is none, and nor is the fallback for an import that fails.
        """
        defined = {definition.name for definition in self._definitions}
        found = []
        for name, definitions in self.variables.items():
            term, imported = outline.get(name), self.module.imported.get(name)
            if term is None or name in defined:
                continue
            if not (imported and imported in term and (term == imported or term.endswith(t.EITHER))):
                outline[name] = t.VARIABLE + term
                found += definitions
        return found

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
        name, is_class = self.text(name_node), node.type == "class_definition"
        if not name:
            return
        outer = self.owner, self.own_class, self.scope, self._in_function, self.type_variables
        qualified = ""
        if is_stray := self._is_broken and self.scope is self.module and _is_stray(whole or node):
            self.owner = self.own_class = self._class_around(whole or node)
            self._in_function = not self.own_class
        if not self._in_function:
            self.owner = qualified = f"{self.owner}.{name}" if self.owner else name
            doc = docstring_in(body.named_child(0) if body and body.named_child_count else None)
            form = "class" if is_class else "method" if self.own_class else "function"
            self._definitions.append(Definition(qualified, form, whole or node, name_node, body, doc))
        decorated = {self._decorator(decorator) for decorator in decorators}
        self.annotated(node.child_by_field_name("type_parameters"))
        term = self._class(node, qualified) if is_class else self._function(node, name, qualified, decorated)
        self.owner, self.own_class, self.scope, self._in_function, self.type_variables = outer
        if qualified and "fixture" in decorated:
            renamed = _FIXTURE_NAME.search(" ".join(map(self.text, decorators)))
            self._outline[t.fixture_key(qualified.removesuffix(name) + (renamed[1] if renamed else name))] = (
                term
            )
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
        callee = node.child_by_field_name("function")
        name = text_of(callee or node).rpartition(".")[2]
        if callee:
            self.read_call(node, "decorator")
        elif name in _ACCESSORS:
            self.value(node.child_by_field_name("object"))
        else:
            self.note_call(node)
        return name

    def _class(self, node: Node, qualified: str) -> str:
        bases, listed = [], parts_of(node.child_by_field_name("superclasses"))
        for base in listed:
            if not qualified or base.type in ("keyword_argument", "dictionary_splat"):
                self.value(base)
                continue
            head, *arguments = parts_of(base) if base.type == "subscript" else [base]
            term, reference = self.named(head)
            for argument in arguments:
                self.annotated(argument)
            bases.append(term)
            self._bases.append(Base(qualified, term, reference, label_of(head, self.source), line_of(base)))
        if qualified:
            self._note_generics(node, qualified, [self.text(b) for b in listed if b.type == "subscript"])
        self.own_class = qualified
        self.scope = scope = Scope(scopes.CLASS, self.scope, qualified)
        self.value(node.child_by_field_name("body"))
        if not qualified:
            return t.FOREIGN
        if bases:
            self._outline[t.bases_key(qualified)] = bases
        for name, term in scope.names.items():
            is_object = term.rpartition(" ")[2].startswith((t.CALL, t.INSTANCE, t.GENERIC))
            member = f"{qualified}.{name}"
            self._outline[member] = t.then(term, t.DESCRIBED) if is_object else term
            if name in scope.declared:
                self.declared_members[member] = self._outline[member]
        return t.CLASS + qualified

    def _note_generics(self, node: Node, qualified: str, bases: list[str]) -> None:
        """Ties a class's type variables to its receiver, and notes the type arguments of its bases."""
        variables = generics.declared_by(node) or [
            name for name in generics.names_in(bases) if self._is_type_variable(name, node)
        ]
        self.type_variables = {}
        self.type_variables = {
            name: t.then(
                t.otherwise(f"{t.TYPE_ARGUMENT}{index}:{qualified}", self.annotation(name).term()), t.TYPE
            )
            for index, name in enumerate(variables)
        }
        if terms := [term for base in bases if (term := self.annotation(base).term())]:
            self._outline[t.generic_bases_key(qualified)] = terms

    def _function(self, node: Node, name: str, qualified: str, decorated: set[str]) -> str:
        first = t.UNKNOWN
        if qualified and self.own_class and "staticmethod" not in decorated:
            takes_class = name in _IMPLICIT_CLASS_METHODS or decorated & {"classmethod", "classproperty"}
            first = t.RECEIVER + self.own_class if takes_class else t.self_of(self.own_class)
        declared = self._declared_result(node, first)
        if qualified:
            self._note_callbacks(node, qualified, is_method=bool(first))
        commented: list[str] = []
        if self.type_comments and (signature := self._signature_comment(node)):
            takes, _, gives = signature.rpartition("->")
            self.note_types(signature, line_of(node))
            commented, declared = self.annotation(takes).parameters(), self.annotation(gives).term()
        self.enter_function(node.child_by_field_name("parameters"), first, commented)
        self._in_function = True
        if qualified and (
            "fixture" in decorated or (name.startswith("test") and _TEST_FILE.search(self._path))
        ):
            self._take_fixtures(node, qualified, is_method=bool(first))
        start = len(self.uses)
        self.value(node.child_by_field_name("body"))
        result = self._finish_body(start)
        result = declared or result
        if decorated & {"contextmanager", "asynccontextmanager"}:
            result = t.wrap(t.CONTEXT, t.then(result, t.ELEMENT))
        if not qualified:
            return t.wrap(t.CLOSURE, result)
        if self.scope.yields:
            self._outline[t.yields_key(qualified)] = True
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
        declared = self.annotated(annotation)
        taken = parts_of(node.child_by_field_name("parameters"))[1 if first else 0 :] if declared else []
        if taken and (shape := generics.argument_shape(self.text(taken[0].child_by_field_name("type")))):
            variable, steps = shape
            if variable not in self.type_variables and self._is_type_variable(variable, node):
                known = t.otherwise(steps, self.annotation(variable).term())
                return self.annotation(self.text(annotation), {variable: t.then(known, t.TYPE)}).term()
        return declared

    def _is_type_variable(self, name: str, definition: Node) -> bool:
        if name in self.type_variable_names or name in generics.declared_by(definition):
            return True
        return name in self.module.imported and generics.looks_like_variable(name)

    def _note_callbacks(self, node: Node, qualified: str, *, is_method: bool) -> None:
        """Puts in the outline what a function hands to each callback that it takes."""
        parameters = node.child_by_field_name("parameters")
        if parameters is None or self.source.find(b"Callable[", *parameters.byte_range) < 0:
            return
        for index, parameter in enumerate(parts_of(parameters)[is_method:]):
            if listed := generics.callback_parameters(self.text(parameter.child_by_field_name("type"))):
                given = self.annotation(listed).parameters()
                for key in (str(index), self.text(parameter.named_child(0))):
                    self._outline[t.parameter_key(qualified, key)] = given

    def _take_fixtures(self, node: Node, qualified: str, *, is_method: bool) -> None:
        """Gives each parameter of a test or fixture the value of the pytest fixture that it names."""
        parent = node.parent
        decorators = (
            self.source[parent.start_byte : node.start_byte]
            if parent and parent.type == "decorated_definition"
            else b""
        )
        given = {
            name.decode()
            for listed in _PARAMETRIZED.findall(decorators)
            for name in re.findall(rb"\w+", listed)
        }
        holder = qualified.removesuffix(self.text(node.child_by_field_name("name")))
        for parameter in parts_of(node.child_by_field_name("parameters"))[is_method:]:
            name = self.text(parameter.named_child(0) if parameter.type == "typed_parameter" else parameter)
            if name.isidentifier() and name not in given and holder + name != qualified:
                fixture = t.FIXTURE + holder + name
                self.note(fixture, parameter)
                self.scope.names[name] = self.scope.names[name] or t.then(fixture, t.INJECTED)

    def _finish_body(self, first_use: int) -> str:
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

        def settled_reference(reference: str) -> str:
            holder, _, last = reference.rpartition(" ")
            if holder:
                return f"{settled(holder) or t.BLANK} {last}"
            return "" if reference in late else reference

        self.uses[first_use:] = [
            use._replace(term=settled(use.term), reference=settled_reference(use.reference))
            for use in self.uses[first_use:]
        ]
        return settled(result)

    handlers = StatementReader.handlers | {
        "decorated_definition": _decorated,
        "function_definition": _definition,
        "class_definition": _definition,
    }
