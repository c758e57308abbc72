"""Reads calls: their results, their callbacks, imports by a call, and what a framework may wire up."""

import re
from typing import NamedTuple
from urllib.parse import quote

from tree_sitter import Node

from kg.model import names
from kg.scan.frameworks import wiring
from kg.scan.frameworks.table import Construct
from kg.scan.frameworks.wiring import Argument, Usage
from kg.scan.languages.python import terms as t
from kg.scan.languages.python.evaluation import FRAMEWORKS
from kg.scan.languages.python.expressions import UNNAMED, ExpressionReader, label_of, parts_of
from kg.scan.languages.python.literals import string
from kg.scan.languages.python.uses import Use, attribute_reference
from kg.scan.languages.python.wired import Given, Wired
from kg.scan.syntax import line_of

_SAME_ELEMENTS = frozenset({"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter"})
_SAME_VALUE = frozenset({"staticmethod", "classmethod", "copy.copy", "copy.deepcopy", "functools.partial"})
_BY_NAME = frozenset({"getattr", "setattr", "hasattr", "delattr"})
_IMPORTERS = frozenset({"importlib.import_module", "__import__", "importlib.__import__"})
# These hand each element of their other argument to a function.
_CALLING_BACK = frozenset({"sorted", "min", "max", "map", "filter", "groupby", "takewhile", "dropwhile"})
_LIBRARY_CALLS = {
    name.rpartition(".")[2] for name in _SAME_ELEMENTS | _SAME_VALUE | _BY_NAME | _IMPORTERS
} | {"super", "type", "next", "enumerate", "zip", "property", "cast", "TypeVar", "min", "max", "filter"}
_MODULE_NAME = re.compile(r"\.*(?:[^\W\d]\w*(?:\.[^\W\d]\w*)*)?")
_SETTING_FIRST = re.compile(rb"""\(\s*["'][A-Z][A-Z\d_]*["']""")
_LISTS = frozenset({"list", "tuple", "set"})
_MOST_WIRED_ARGUMENTS = 16


class Import(NamedTuple):
    module: str  # with its leading dots
    name: str  # "" for a plain `import`
    line: int
    type_only: bool
    lazy: bool


class _Passed(NamedTuple):
    keyword: str
    node: Node
    term: str


class CallReader(ExpressionReader):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.imports: list[Import] = []
        self.wired: list[Wired] = []
        self.texts: dict[str, str | None] = {}  # the module's constant strings
        self.type_only = False
        self._stands_for: dict[int, str] = {}  # by node: the term of the view that a wrapper's call wraps

    def note_import(self, module: str, name: str, node: Node) -> None:
        self.imports.append(Import(module, name, line_of(node), self.type_only, self.scope.is_in_function))

    def note_call(self, callee: Node) -> Use:
        label, line = label_of(callee, self.source), callee.end_point[0] + 1
        term, reference = self.named(callee) if label.startswith(UNNAMED) else self.follow(label, line)
        call = Use(self.owner, line, reference, label, term)
        if term != t.FOREIGN:
            self.uses.append(call)
        return call

    def read_call(self, node: Node, on: Construct = "call") -> str:
        callee, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if callee is None or arguments is None:
            return t.UNKNOWN
        if callee.type == "list_splat":  # the grammar reads `[*f()]` as a call of `*f`
            callee = callee.named_children[0]
        call = self.note_call(callee)
        term = call.term
        name = term.rpartition(" ")[2][1:] or call.label.rpartition(".")[2]
        if term.startswith(t.GLOBAL) and " " not in term:  # it may be imported under another name
            name = self.library_name(term).rpartition(".")[2] or name
        passed = self._arguments(arguments, call, name)
        positional = [argument.term for argument in passed if not argument.keyword]
        result = t.called(term, positional[0] if positional else t.UNKNOWN)
        if FRAMEWORKS.wants(name):
            result = self._wire(on, node, call, name, passed) or result
        elif _SETTING_FIRST.match(self.source, arguments.start_byte) and call.label.isidentifier():
            self._note_wired("call", node, term, "__call__", passed)
        if name in ("append", "add") and callee.type == "attribute":
            self._note_element(callee.named_children[0], t.either(positional))
        known = self._library_result(self.library_name(term), passed) if name in _LIBRARY_CALLS else None
        return result if known is None else known

    def _arguments(self, arguments: Node, call: Use, name: str) -> list[_Passed]:
        passed: list[_Passed] = []
        callbacks = []
        may_fill_fields = call.term and (name.lstrip("_")[:1].isupper() or call.label == "cls")
        for node in parts_of(arguments) if arguments.type == "argument_list" else [arguments]:
            keyword = ""
            if node.type == "keyword_argument":
                key, node = node.named_children[0], node.named_children[-1]
                keyword = self.text(key)
                if may_fill_fields:
                    self.note(attribute_reference(call.term, keyword, t.KEYWORD), key)
            is_callback = node.type == "lambda"
            if is_callback:
                callbacks.append(len(passed))
            passed.append(_Passed(keyword, node, t.UNKNOWN if is_callback else self.value(node)))
        for index in callbacks:  # last, since another argument may say what they are given
            keyword, node, _ = passed[index]
            if name in _CALLING_BACK and self.library_name(call.term):
                given = [
                    t.then(one.term, t.ELEMENT) for one in passed if not one.keyword and one.node != node
                ]
            elif name == "sort":
                given = [t.then(call.term.removesuffix(f" {t.ATTRIBUTE}sort"), t.ELEMENT)]
            else:
                given = [t.then(call.term, f"{t.CALLBACK}{keyword or index}:{slot}") for slot in range(4)]
            passed[index] = _Passed(keyword, node, self.read_lambda(node, given))
        return passed

    def _note_element(self, holder: Node, element: str) -> None:
        """A local list or set that began empty holds what is first added to it."""
        if holder.type == "identifier" and self.scope.names.get(name := self.text(holder)) == t.FOREIGN:
            self.scope.bind(name, t.wrap(t.SEQUENCE, element))

    # Frameworks

    def _wire(self, on: Construct, node: Node, call: Use, name: str, passed: list[_Passed]) -> str:
        """Keeps a call that the table may know. Returns its result's term, if it makes a prefixed router."""
        holder = self._holder(call.term, name)
        if holder is None:
            return t.UNKNOWN
        wired = self._note_wired(on, node, holder, name, passed)
        outside = self.library_name(call.term).rpartition(".")[0]
        for row in FRAMEWORKS.rows("call", outside, name, "same"):
            wrapped = [holder] if "holder" in row.target else [one.term for one in wired.given]
            self._stands_for[node.id] = next(iter(wrapped), t.UNKNOWN)
        if not FRAMEWORKS.rows("call", outside, name, "prefix"):
            return t.UNKNOWN
        arguments = [Argument(keyword, texts) for keyword, texts, _ in wired.given]
        prefix = wiring.prefix_of(FRAMEWORKS, Usage("call", outside, name, names.file(""), 0, arguments))
        return t.then(t.then(call.term, t.CALL), t.PREFIX + quote(prefix))

    def _holder(self, term: str, name: str) -> str | None:
        """The term of what has a name as its attribute; None for a builtin, or a name of this file."""
        if term.startswith(t.GLOBAL) and " " not in term:
            term = self.module.names.get(term[1:], term)
        holder, _, last = term.rpartition(" ")
        return holder if not term or last == t.ATTRIBUTE + name else None

    def _note_wired(self, on: Construct, node: Node, holder: str, name: str, passed: list[_Passed]) -> Wired:
        given = [
            Given(keyword, self._texts(value), self._stands_for.get(value.id, term))
            for keyword, value, term in passed[:_MOST_WIRED_ARGUMENTS]
        ]
        wired = Wired(on, self.owner, line_of(node), holder, name, given)
        if holder or any(one.texts or one.term for one in given):
            self.wired.append(wired)
        return wired

    def _texts(self, node: Node) -> list[str]:
        texts = [self._literal(part) for part in (parts_of(node) if node.type in _LISTS else [node])]
        return [text for text in texts if text is not None] if None not in texts else []

    def _literal(self, node: Node) -> str | None:
        """A constant string, spelled out or held by a name of the module."""
        if node.type != "identifier":
            return string(node)
        name = self.text(node)
        return self.texts.get(name) if self.scope.find(name)[1] == t.GLOBAL + name else None

    def note_index(self, term: str, key: Node | None, node: Node) -> None:
        """Keeps `holder[key]` or `key in holder`. With no key, the holder is written to."""
        name = self.library_name(term).rpartition(".")[2] if term[:1] in (t.GLOBAL, t.IMPORT) else ""
        if FRAMEWORKS.wants(name) and (holder := self._holder(term, name)):
            given = [Given("", self._texts(key), t.UNKNOWN)] if key else []
            self.wired.append(Wired("index", self.owner, line_of(node), holder, name, given))

    # Builtins and the standard library

    def _library_result(self, name: str, passed: list[_Passed]) -> str | None:
        """The result of a builtin or standard function, where it follows from the arguments."""
        given = [argument.term for argument in passed if not argument.keyword]
        if name == "super":
            start = given[0] if given else self.own_class and t.CLASS + self.own_class
            return t.then(start, t.SUPER)
        if name in _IMPORTERS and passed:
            return self._imported(name, passed)
        if not given:
            return None
        if name in ("typing.cast", "typing_extensions.cast"):
            return t.otherwise(self.type_in(passed[0].node), given[-1])
        if name in ("typing.TypeVar", "typing_extensions.TypeVar"):
            return t.then(t.either(self.type_in(p.node) for p in passed if p.keyword == "bound"), t.TYPE)
        if name in _SAME_VALUE:
            return given[0]
        if (
            name in _BY_NAME
            and len(passed) > 1
            and (attribute := string(passed[1].node) or "").isidentifier()
        ):
            self.note(attribute_reference(given[0], attribute), passed[1].node)
            return t.then(given[0], t.ATTRIBUTE + attribute) if name == "getattr" else None
        if name == "property" and given[0].startswith(t.FUNCTION) and " " not in given[0]:
            return t.PROPERTY + given[0][1:]
        if name == "type" and len(given) == 1:
            return t.then(given[0], t.TYPE)
        return _from_elements(name, [t.then(term, t.ELEMENT) for term in given])

    def _imported(self, function: str, passed: list[_Passed]) -> str:
        """Notes an import whose target is a literal, and returns the term of the module that it gives."""
        module, rest = self._literal(passed[0].node) or "", passed[1:]
        if module.startswith("."):
            package = rest[0].node if rest and function.endswith("module") else None
            if package is None:
                return t.UNKNOWN
            if self.text(package) not in ("__package__", "__name__"):
                name, above = module.lstrip("."), (self._literal(package) or "").split(".")
                kept = above[: max(0, len(above) + 1 - (len(module) - len(name)))]
                module = ".".join(filter(None, [*kept, name])) if any(kept) else ""
        if not module or not _MODULE_NAME.fullmatch(module):
            return t.UNKNOWN
        listed = rest[2:3] or [argument for argument in rest if argument.keyword == "fromlist"]
        wanted = self._texts(listed[0].node) if listed else []
        for name in [name for name in wanted if name.isidentifier()] or [""]:
            self.note_import(module, name, passed[0].node)
        return t.IMPORT + (module if wanted or function.endswith("module") else module.partition(".")[0])

    handlers = ExpressionReader.handlers | {"call": read_call}


def _from_elements(builtin: str, elements: list[str]) -> str | None:
    if builtin in _SAME_ELEMENTS or builtin == "filter":
        return t.wrap(t.SEQUENCE, elements[-1])
    if builtin == "enumerate":
        return t.wrap(t.SEQUENCE, t.wrap(t.TUPLE, t.FOREIGN, elements[0]))
    if builtin == "zip":
        return t.wrap(t.SEQUENCE, t.wrap(t.TUPLE, *elements))
    return elements[0] if builtin == "next" or (builtin in ("min", "max") and len(elements) == 1) else None
