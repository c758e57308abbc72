"""A quick first pass over the shapes, which finds the few nodes that pyshacl has to look at.

It can only clear a node. What it does not fully understand, it suspects, so pyshacl stays the judge.
That is sound because it implements no constraint that negates another (`sh:not`, `sh:xone`).
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal
from functools import cache

from kg.graph.document import Document, plain
from kg.graph.terms import RDF, RDFS, SH, XSD

Test = Callable[[str], bool]
ValuesTest = Callable[[list[str]], bool]

TARGETS = ("targetClass", "targetNode", "targetSubjectsOf", "targetObjectsOf")
_NO_CONSTRAINT = {
    *TARGETS,
    "path",
    "message",
    "name",
    "description",
    "ignoredProperties",
    "qualifiedMinCount",
}
_LEXICAL = {
    f"<{XSD}integer>": re.compile(r"-?[0-9]{1,400}"),
    f"<{XSD}decimal>": re.compile(r"-?[0-9]{1,400}(\.[0-9]{1,400})?"),
    f"<{XSD}boolean>": re.compile("true|false"),
    f"<{XSD}dateTime>": re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z"),
}


def sh(name: str) -> str:
    return f"<{SH}{name}>"


def _has_datatype(term: str, datatype: str) -> bool:
    if datatype == f"<{XSD}string>":
        return term.endswith('"')
    if datatype not in _LEXICAL or not term.endswith(f'"^^{datatype}'):
        return False
    try:
        if datatype == f"<{XSD}dateTime>":
            datetime.fromisoformat(plain(term))
    except ValueError:
        return False
    return bool(_LEXICAL[datatype].fullmatch(plain(term)))


def _in_order(low: str, high: str) -> bool:
    numbers = (
        _has_datatype(term, f"<{XSD}decimal>") or _has_datatype(term, f"<{XSD}integer>")
        for term in (low, high)
    )
    return all(numbers) and Decimal(plain(low)) <= Decimal(plain(high))


class Screen:
    def __init__(self, shapes: Document, data: Document) -> None:
        self.shapes = shapes
        self.data = data
        self._test = cache(self._compile)
        self._instances = cache(self._find_instances)

    def suspects(self) -> Iterator[tuple[str, str]]:
        """Each shape and focus node that may not conform."""
        for shape in self.shapes.nodes:
            for node in sorted(self._focus_nodes(shape)):
                if not self._test(shape)(node):
                    yield shape, node

    def _focus_nodes(self, shape: str) -> set[str]:
        classes, nodes, subjects_of, objects_of = (self.shapes.values(shape, sh(name)) for name in TARGETS)
        found = set(nodes).union(*map(self._instances, classes))
        for predicate in subjects_of:
            found.update(*self.data.subjects_by_object(predicate).values())
        return found.union(*map(self.data.subjects_by_object, objects_of))

    def _find_instances(self, class_: str) -> set[str]:
        classes, subclasses = {class_}, self.data.subjects_by_object(f"<{RDFS}subClassOf>")
        waiting = [class_]
        while waiting:
            new = set(subclasses.get(waiting.pop(), ())) - classes
            classes |= new
            waiting += new
        return set().union(*map(self.data.instances, classes))

    def _list(self, head: str) -> list[str]:
        members = []
        while first := self.shapes.value(head, f"<{RDF}first>"):
            members.append(first)
            head = self.shapes.value(head, f"<{RDF}rest>")
        return members

    def _compile(self, shape: str) -> Test:
        tests = [
            self._constraint(shape, predicate[len(SH) + 1 : -1], parameter)
            for predicate, parameters in self.shapes.nodes.get(shape, {}).items()
            if predicate.startswith(f"<{SH}") and predicate[len(SH) + 1 : -1] not in _NO_CONSTRAINT
            for parameter in parameters
        ]
        follow = self._path(self.shapes.value(shape, sh("path")))
        if follow is None:
            return lambda node: False

        def passes(node: str) -> bool:
            values = follow(node)
            for test in tests:  # noqa: SIM110 (a generator here doubles the time)
                if not test(values):
                    return False
            return True

        return passes

    def _path(self, path: str) -> Callable[[str], list[str]] | None:
        if not path:
            return lambda node: [node]
        if path.startswith("<"):
            return lambda node: self.data.values(node, path)
        if (inverse := self.shapes.value(path, sh("inversePath"))).startswith("<"):
            return lambda node: self.data.subjects_by_object(inverse).get(node, [])
        match [self._path(step) for step in self._list(path)]:
            case [first, second] if first and second:
                return lambda node: list({end for middle in first(node) for end in second(middle)})
        return None

    def _constraint(self, shape: str, name: str, parameter: str) -> ValuesTest:
        if name in ("minCount", "maxCount"):
            count = int(plain(parameter))
            return (lambda values: len(values) >= count) if name == "minCount" else lambda v: len(v) <= count
        if name == "hasValue":
            return lambda values: parameter in values
        if name == "qualifiedValueShape":
            least = int(self.shapes.plain(shape, sh("qualifiedMinCount")) or 0)
            return lambda values: sum(map(self._test(parameter), values)) >= least
        each = self._value_test(shape, name, parameter)
        return lambda values: all(map(each, values))

    def _value_test(self, shape: str, name: str, parameter: str) -> Test:
        if name in ("node", "property"):
            return self._test(parameter)
        if name == "class":
            return self._instances(parameter).__contains__
        if name == "in":
            return set(self._list(parameter)).__contains__
        if name == "closed":
            return self._closed(shape)
        if name == "or":
            options = [self._test(option) for option in self._list(parameter)]
            return lambda value: any(option(value) for option in options)
        literal_tests: dict[str, Test] = {
            "datatype": lambda value: _has_datatype(value, parameter),
            "minInclusive": lambda value: _in_order(parameter, value),
            "maxInclusive": lambda value: _in_order(value, parameter),
            "minLength": lambda value: value[0] == '"' and len(plain(value)) >= int(plain(parameter)),
            "nodeKind": lambda value: parameter == sh("IRI") and value[0] == "<",
        }
        return cache(literal_tests.get(name, lambda value: False))

    def _closed(self, shape: str) -> Test:
        allowed = {
            self.shapes.value(child, sh("path")) for child in self.shapes.values(shape, sh("property"))
        }
        allowed.update(self._list(self.shapes.value(shape, sh("ignoredProperties"))))
        return lambda node: allowed.issuperset(self.data.nodes.get(node, ()))
