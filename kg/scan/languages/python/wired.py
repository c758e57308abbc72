"""Feeds the table of frameworks: what `parse` keeps of a call, and the facts that `link` makes of it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.model import names
from kg.model.names import Ref
from kg.scan.frameworks import wiring
from kg.scan.frameworks.table import Construct
from kg.scan.frameworks.wiring import Argument, Usage
from kg.scan.languages.python import terms as t
from kg.scan.languages.python import values as v
from kg.scan.languages.python.evaluation import FRAMEWORKS, Evaluator
from kg.scan.languages.python.naming import Names
from kg.scan.reader import Sighting


class Given(NamedTuple):
    """An argument, before other files are known."""

    keyword: str
    texts: Sequence[str]
    term: str


class Wired(NamedTuple):
    """A call, decorator or subscript that some row of the table may apply to."""

    on: Construct
    owner: str
    line: int
    holder: str  # a term
    name: str
    given: Sequence[Given]


class Wirer:
    def __init__(self, path: str, evaluator: Evaluator, names_: Names) -> None:
        self._path, self._evaluator, self._names = path, evaluator, names_

    def sightings(self, wired: Wired) -> Iterator[Sighting]:
        on, owner, line, holder, name, given = wired
        subject = names.symbol_or_file(self._path, owner)
        values = self._names.holders(self._path, holder)
        holders = {
            (known, value.parts if value.kind == v.FOREIGN else None)
            for value in values
            for known in self._known_as(value)
        }
        for known, prefix in sorted(holders, key=str) if values else [("", None)]:
            if not FRAMEWORKS.rows(on, known, name):
                continue
            if on == "index":
                yield Sighting(subject, "uses", names.referent(f"{known}.{name}"), line)
            arguments = [Argument(key, texts, self._targets(term, subject)) for key, texts, term in given]
            functions = [names.symbol(value.path, value.name) for value in values if value.kind == v.FUNCTION]
            usage = Usage(on, known, name, subject, line, arguments, functions, prefix or "")
            yield from wiring.sightings(FRAMEWORKS, usage, self._find)

    def _known_as(self, value: v.Value) -> list[str]:
        """The outside names that a value answers to. `-` is for what is known to be none of them."""
        if value.kind in (v.INSTANCE, v.CLASS):
            return [base.name for base in self._evaluator.mro(value) if base.kind == v.OUTSIDE] or ["-"]
        return [value.name if value.kind in (v.OUTSIDE, v.FOREIGN) and value.name else "-"]

    def _targets(self, term: str, subject: Ref) -> list[Ref]:
        values = self._evaluator.evaluate(self._path, term)
        return [
            subject if value.kind == t.CLOSURE else names.symbol(value.path, value.name)
            for value in values
            if value.kind in (v.FUNCTION, v.CLASS, t.CLOSURE)
        ]

    def _find(self, dotted: str) -> list[Ref]:
        """The symbols that a text such as `shop.tasks.send` names."""
        first, *rest = dotted.split(".")
        if not rest or not all(map(str.isidentifier, (first, *rest))):
            return []
        reference = " ".join([t.IMPORT + first, *(t.ATTRIBUTE + name for name in rest)])
        return [
            names.symbol(found.path, found.name) for found in self._names.of(self._path, reference).symbols
        ]
