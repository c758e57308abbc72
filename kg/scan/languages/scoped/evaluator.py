"""Follows values through the chains of one file: results, type arguments, and the parameters of lambdas."""

from collections.abc import Callable, Sequence

from kg.model import limits, names
from kg.model.names import Ref
from kg.scan.languages.scoped import records, standard
from kg.scan.languages.scoped.calls import CALLS, Calls, Reading, Site
from kg.scan.languages.scoped.found import (
    Found,
    Lambda,
    Member,
    Name,
    Type,
    Unsettled,
    Variable,
    is_generic,
    is_known,
    key_of,
    substituted,
)
from kg.scan.languages.scoped.overloads import Overloads
from kg.scan.languages.scoped.platform import Platform
from kg.scan.languages.scoped.records import Chain, Reference, Step, Value
from kg.scan.project import Project

_NAMELESS = (records.BUILT_IN, records.VARIABLE, records.OPAQUE)
_UNREAD = Reading([Unsettled()])


class Evaluator(Calls):
    """Reads each step of a file's references once, in whatever order their values are needed."""

    def __init__(self, project: Project, platform: Platform, path: str, stored: Sequence[Reference]) -> None:
        super().__init__(project, platform)
        self.path, self._stored = path, stored
        self._references: dict[int, Reference] = {}
        self._readings: dict[int, list[Reading]] = {}
        self._starts: dict[tuple[str, Step], list[Found]] = {}
        self._settled: dict[tuple[str, int], Found] = {}
        self._takers: dict[int, tuple[int, int, int]] | None = None
        self._busy: set[tuple[str, int]] = set()

    # The file's own references

    def reference(self, number: int) -> Reference:
        if number not in self._references:
            scope, owner, steps, expected = self._stored[number]
            self._references[number] = Reference(scope, owner, records.chain(steps), expected)
        return self._references[number]

    def reading(self, number: int, index: int) -> Reading:
        """What one step of a reference names."""
        reference, done = self.reference(number), self._readings.setdefault(number, [])
        site = Site(self.path, reference.scope, number)
        if len(done) <= index and self._enter("reading", number):
            while len(done) <= index:
                before = self.result(site, done[-1], reference.steps[len(done) - 1]) if done else None
                done.append(self._read(site, before, reference.steps[len(done)]))
            self._busy.remove(("reading", number))
        return done[index] if index < len(done) else _UNREAD

    def _enter(self, question: str, number: int) -> bool:
        """Begin to answer a question, unless that would need its own answer or go too deep."""
        if (question, number) in self._busy or len(self._busy) >= limits.INFERENCE_DEPTH:
            return False
        self._busy.add((question, number))
        return True

    def _once(self, question: str, number: int, compute: Callable[[], Found]) -> Found:
        if (question, number) not in self._settled and self._enter(question, number):
            self._settled[question, number] = compute()
            self._busy.remove((question, number))
        return self._settled.get((question, number), Unsettled())

    def given(self, site: Site, value: Value, with_lambdas: bool = True) -> Found:
        if not isinstance(value, int):
            return self._evaluate(site._replace(reference=-1), value)
        if site.path != self.path:
            return Unsettled()
        reference = self.reference(value)

        def compute() -> Found:
            reading = self.reading(value, len(reference.steps) - 1)
            own = Site(self.path, reference.scope, value)
            return self.result(own, reading, reference.steps[-1], with_lambdas)

        return self._once("value" if with_lambdas else "rough value", value, compute)

    def wanted(self, site: Site, step: Step) -> Found:
        is_last = site.reference >= 0 and step is self.reference(site.reference).steps[-1]
        return self._expected(site.reference) if is_last else Unsettled()

    def _expected(self, number: int) -> Found:
        return self._once("expected", number, lambda: self._asked_of(number))

    def _asked_of(self, number: int) -> Found:
        """The type that a reference is to have: a variable's, a result's or a parameter's."""
        reference = self.reference(number)
        if reference.expected:
            return self._evaluate(Site(self.path, reference.scope), records.chain(reference.expected))
        if self._takers is None:
            self._takers = {
                value: (taker, index, position)
                for taker in range(len(self._stored))
                for index, step in enumerate(self.reference(taker).steps)
                if step.mode in CALLS
                for position, value in enumerate(step.values)
                if isinstance(value, int)
            }
        if number not in self._takers:
            return Unsettled()
        taker, index, position = self._takers[number]
        step, callee = self.reference(taker).steps[index], self.reading(taker, index).callee
        argument = Lambda(records.ANY_COUNT) if reference.steps[-1].mode == records.LAMBDA else None
        declared = callee and Overloads(self, self.path).parameter(
            callee, position, len(step.values), argument
        )
        if not callee or not declared or not is_generic(declared):
            return declared or Unsettled()
        site = Site(self.path, self.reference(taker).scope, taker)
        bindings = self._bindings(site, callee, step, settled=position)
        self._bind_by_result(site, callee, step, bindings)
        return substituted(declared, bindings)

    def function_value(self, scope: str, reading: Reading, step: Step) -> Member | None:
        """The function that a name stands for, if it names no value."""
        is_open = step.mode == records.NAME and not isinstance(reading.trail[-1], Type | Member)
        if not is_open or not self.rules(self.path).functions_are_values or reading.callee:
            return None
        named = step._replace(mode=records.FUNCTION)
        if reading.receiver is None:
            found: Found | None = self.start(self.path, scope, named)[-1]
        else:
            found = self.advance(self.path, scope, reading.receiver, named)
        return found if isinstance(found, Member) else None

    def symbols(self, found: Found) -> list[Ref]:
        """The symbol of a type or a member. A C function may have one for each operating system."""
        if isinstance(found, Type) and (record := self.record(found)) and record.symbol:
            return [names.symbol(found.path, record.symbol)]
        if not isinstance(found, Member) or not found.path:
            return []
        if found.record.symbol:
            return [names.symbol(found.path, found.record.symbol)]
        return self.platform.bodies(self.project, self.path, found.path, found.name)

    # Any chain

    def value(self, path: str, scope: str, stored: Chain) -> Found:
        if not path:
            return standard.value(stored)
        steps, site = records.chain(stored), Site(path, scope)
        if steps[0].mode == records.EXPECTED or (len(steps) == 1 and steps[0].mode in _NAMELESS):
            return self._evaluate(site, steps)
        on_cycle: Found = Unsettled()
        return self.project.memo(("scoped value", site, steps), lambda: self._evaluate(site, steps), on_cycle)

    def _evaluate(self, site: Site, steps: Chain) -> Found:
        found: Found | None = None
        for step in steps:
            found = self.result(site, self._read(site, found, step), step)
        return found or Unsettled()

    def _read(self, site: Site, before: Found | None, step: Step) -> Reading:
        if carried := self._carried(site, before, step):
            return Reading([carried], before)
        if before is not None:
            trail = [self.advance(site.path, site.scope, before, step) or Unsettled()]
        elif site.reference < 0:  # perhaps inside a memo, which must see each look-up
            trail = self.start(site.path, site.scope, step)
        else:
            key = (site.scope, step._replace(line=0, types=(), values=step.values and (0,)))
            if key not in self._starts:
                self._starts[key] = self.start(site.path, site.scope, step)
            trail = self._starts[key]
        return self._settle(site, before, trail, step)

    def _carried(self, site: Site, before: Found | None, step: Step) -> Found | None:
        """The value of a step that looks no name up; None for any other."""
        match step.mode:
            case records.OPAQUE:
                return Unsettled()
            case records.BUILT_IN:
                return Name((step.name,), is_value=True, arguments=self._types(site, step))
            case records.VARIABLE:
                return Variable(step.name, self._types(site, step))
            case records.LOCAL_TYPE:
                return Type(step.name, site.path)
            case records.EITHER:
                found = [
                    each for value in step.values if key_of(each := self.given(site, value)) != records.NULL
                ]
                return found[0] if found and all(each == found[0] for each in found) else Unsettled()
            case records.EXPECTED:
                return self._expected(step.arguments) if site.path == self.path else Unsettled()
            case records.LAMBDA:
                return Lambda(step.arguments, next(iter(step.values), None), before)
            case records.PARAMETER | records.RECEIVER | records.RETURNED:
                return self._of_function(site, before or Unsettled(), step)
            case records.WRAPPED:
                return Name((step.name,), is_value=True, arguments=(before or Unsettled(),))
            case records.THROUGH:
                operator = Step(step.name, records.CALL)
                through = self.result(site, self._read(site, before or Unsettled(), operator), operator)
                return through if is_known(through) else before
        return None
