"""Edges from the values of a file's calls, mentions and bases, and from what frameworks make of them."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from kg.model import names
from kg.model.names import VALUE_FORMS, Ref
from kg.scan.frameworks import wiring
from kg.scan.frameworks.table import table_for
from kg.scan.languages.inference.evaluator import Evaluator, Frame
from kg.scan.languages.inference.terms import Op, Term
from kg.scan.languages.inference.usages import Wired
from kg.scan.languages.inference.values import (
    LIBRARY,
    Declared,
    Foreign,
    Module,
    Outside,
    Value,
    options_of,
)
from kg.scan.languages.inference.walk import UNLISTED, Site, Uses
from kg.scan.reader import TOP_LEVEL, Edges, Possible, Sighting, Unresolved

Target = tuple[str, Ref]  # a verb and its object


class Linker:
    """A language's subclass says how its own packages, symbols and built-ins are named."""

    purl_type: ClassVar[str]

    def __init__(self, evaluator: Evaluator, path: str, uses: Uses) -> None:
        self.evaluator, self.path, self.uses = evaluator, path, uses
        self.frame = Frame(evaluator, path, uses["rows"])

    def edges(self) -> Edges:
        for site in map(Site._make, self.uses["sites"]):
            options = options_of(self.frame.settle(site.term))
            known = [option for option in options if not isinstance(option, Foreign)]
            subject = names.symbol_or_file(self.path, site.subject)
            for option in known:
                for verb, entity in self._targets(site.verb, option):
                    yield Sighting(subject, verb, entity, site.line)
            if not known and site.text:
                yield from self._unsettled(site)
        yield from self._wired()

    def _unsettled(self, site: Site) -> Edges:
        if site.verb != "mentions":
            yield Unresolved(site.verb, site.text, site.line)
        op, name, parts = self.frame.rows[site.term]
        if (
            op in (Op.NAME, Op.IMPORT)
            and site.verb == "calls"
            and not options_of(self.frame.settle(site.term))
        ):
            yield Possible(TOP_LEVEL + site.text.rpartition("::")[2], "calls", site.subject, site.line)
        if op != Op.MEMBER or site.verb == "implements" or name.lstrip(".").isdigit():
            return
        if not isinstance(self.frame.settle(parts[0]), Module):
            yield Possible(name.lstrip("."), site.verb, site.subject, site.line)

    def _targets(self, verb: str, value: Value) -> list[Target]:
        if verb == "mentions":
            return [(verb, symbol) for symbol in self.symbols(self.evaluator.callable(value))]
        if verb == "calls":
            return self.called(value)
        return self.inherited(value)

    def symbols(self, value: Value | None) -> list[Ref]:
        """The symbols that a value names."""
        found = []
        for option in options_of(value):
            if isinstance(option, Declared) and option.home != LIBRARY:
                if self.evaluator.form(option.home, option.name) not in (None, UNLISTED):
                    found.append(self.symbol(option))
                else:
                    found += self.symbols(self.evaluator.overridden(option))
        return found

    def symbol(self, declared: Declared) -> Ref:
        return names.symbol(declared.home, declared.name)

    def package(self, outside: Outside) -> list[Ref]:
        return [names.package(self.purl_type, outside.package)] if outside.package else []

    def outside(self, outside: Outside) -> list[Ref]:
        """An outside name, then its package. A bare package name means the package."""
        named = [] if outside.name == outside.package else [names.referent(outside.name)]
        return named + self.package(outside)

    def called(self, value: Value) -> list[Target]:
        """A variable that is another name for some code is only mentioned: that code is what is called."""
        callee = self.evaluator.callable(value)
        if isinstance(callee, Outside):
            return [] if callee.is_instance else [("uses", entity) for entity in self.outside(callee)]
        if not isinstance(callee, Declared):
            return []
        own, held = self.symbols(callee), self.evaluator.settled_content(callee)
        if held is callee or self.evaluator.outlined(callee.home, f"signature:{callee.name}"):
            return [("calls", symbol) for symbol in own]
        behind = [
            target for option in options_of(held) if self._is_end(option) for target in self.called(option)
        ]
        is_getter = self.evaluator.form(callee.home, callee.name) == "method"
        return behind + [("mentions" if behind or is_getter else "calls", symbol) for symbol in own]

    def _is_end(self, value: Value) -> bool:
        callee = self.evaluator.callable(value)
        if isinstance(callee, Outside):
            return not callee.is_instance
        return self.evaluator.settled_content(callee) is callee

    def inherited(self, value: Value) -> list[Target]:
        base = self.evaluator.callable(value)
        if isinstance(base, Declared) and self.evaluator.form(base.home, base.name) in (
            UNLISTED,
            *VALUE_FORMS,
        ):
            held = self.evaluator.settled_content(base)
            base = held if isinstance(held, Declared | Outside) else base
        if isinstance(base, Outside):
            return [("implements", self.outside(base)[0])]
        if isinstance(base, Declared) and base.home == LIBRARY:
            return [("implements", names.referent(base.name))]
        return [("implements", symbol) for symbol in self.symbols(base)]

    def find(self, text: str) -> Sequence[Ref]:
        """What a framework's literal names."""
        return ()

    def _wired(self) -> Iterator[Sighting]:
        table = table_for(self.evaluator.ecosystem)
        prefixes: list[str] = []
        for wired in map(Wired._make, self.uses["wired"]):
            subject = names.symbol_or_file(self.path, wired.subject)
            arguments = [
                wiring.Argument(keyword, texts, self._code(term, subject))
                for keyword, texts, term in wired.arguments
            ]
            op, _, parts = self.frame.rows[wired.callee]
            owner = self.frame.settle(parts[0]) if op == Op.MEMBER else None
            prefix = prefixes[wired.after] if wired.after >= 0 else ""
            holder = self.holder(wired, owner)
            usage = wiring.Usage(
                wired.on, holder, wired.name, subject, wired.line, arguments, self.symbols(owner), prefix
            )
            prefixes.append(wiring.prefix_of(table, usage))
            for seen in wiring.sightings(table, usage, self.find):
                yield seen._replace(subject=names.file(self.path)) if seen.predicate == "references" else seen

    def holder(self, wired: Wired, owner: Value | None) -> str:
        """What the table knows a method's owner or a function's module by."""
        match self.frame.settle(wired.callee):
            case Outside(name=name):
                return name.removesuffix(f".{wired.name}")
            case Foreign(origin):
                return origin
            case None:
                return f"untyped {wired.spelled}"
        return owner.name if isinstance(owner, Declared) and owner.home == LIBRARY else "local"

    def _code(self, term: Term, around: Ref) -> list[Ref]:
        """The code that an argument names. A function written in place counts as the symbol around it."""
        if self.frame.rows[term][0] == Op.SIGNATURE:
            return [around]
        options = options_of(self.frame.settle(term))
        called = [target for option in options for target in self.called(option)]
        return [entity for verb, entity in called if verb == "calls"] or [
            symbol for option in options for symbol in self.symbols(option)
        ]
