"""Turns the chains of one file into edges."""

from collections.abc import Callable

from kg.model import names
from kg.model.names import Ref
from kg.model.vocabulary import IMPORTS_STANDARD
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.calls import Reading
from kg.scan.languages.scoped.evaluator import Evaluator
from kg.scan.languages.scoped.found import Found, Member, Name, Type, Unsettled, is_known
from kg.scan.languages.scoped.frameworks import wired
from kg.scan.languages.scoped.platform import Origin, Platform
from kg.scan.languages.scoped.records import References, Step
from kg.scan.project import Project
from kg.scan.reader import Edges, Possible, Sighting, Unresolved

_IMPORTS = (records.IMPORT, records.WILDCARD, records.MODULE)
_PREDICATES = {records.CALL: "calls", records.NEW: "calls", records.BASE: "implements"}


def link_on(platform: Platform) -> Callable[[str, References | None, Project], Edges]:
    """The `link` of a reader whose language runs on this platform."""

    def link(path: str, references: References | None, project: Project) -> Edges:
        chains, framework_uses = references or ((), ())
        evaluator = Evaluator(project, platform, path, chains)
        linker = _Linker(evaluator)
        for number, (_, owner, *_) in enumerate(chains):
            if owner is not None:
                yield from linker.link(number, owner)
        yield from wired(evaluator, framework_uses)

    return link


class _Linker:
    def __init__(self, evaluator: Evaluator) -> None:
        self.path, self.project, self.platform = evaluator.path, evaluator.project, evaluator.platform
        self.file = names.file(self.path)
        self.evaluator, self.rules = evaluator, evaluator.rules(self.path)

    def link(self, number: int, owner: str) -> Edges:
        scope, _, steps, _ = self.evaluator.reference(number)
        if steps[0].mode in (records.INCLUDE, records.LIBRARY):
            yield from self.platform.file_edges(self.project, self.path, steps[0])
            return
        if steps[0].mode == records.MODULE:
            yield from self._outside_import(Name((steps[0].name,)), steps[0])
            return
        subject = names.symbol_or_file(self.path, owner)
        for index, step in enumerate(steps):
            if not step.line or step.mode in (records.SELF, records.OPAQUE):
                continue
            reading = self.evaluator.reading(number, index)
            trail = list(reading.trail)
            if index == len(steps) - 1 and (function := self.evaluator.function_value(scope, reading, step)):
                trail[-1] = function
            if index and isinstance(trail[0], Member) and "constant" in trail[0].record.flags:
                # C# reads `Level.Debug` as the enum's, even beside a property called `Level`.
                trail.insert(0, Type(trail[0].owner, trail[0].path))
            yield from self._imports(trail, step, is_first=index == 0)
            if step.mode not in _IMPORTS:
                for qualifier in trail[:-1]:
                    yield from self._sightings(subject, "mentions", qualifier, step)
                yield from self._use(subject, trail[-1], step)
                if not isinstance(trail[-1], Type | Member) and self._may_be_anyones(reading, step):
                    verb = "calls" if step.mode == records.CALL else "mentions"
                    yield Possible(step.name.removeprefix("$"), verb, owner, step.line)

    def _may_be_anyones(self, reading: Reading, step: Step) -> bool:
        """Whether a name that was not found may yet be a member of some class in the repository."""
        found, receiver = reading.trail[-1], reading.receiver
        if step.mode not in (records.NAME, records.CALL, records.FUNCTION):
            return False
        if receiver is None:
            is_free = isinstance(found, Name) and not found.imported and step.name[:1].islower()
            return isinstance(found, Unsettled) or (
                is_free and self.rules.implicit_receivers and not reading.callee
            )
        if not is_known(receiver):
            return True
        # A value may be of a subclass that the code has tested for.
        return not reading.callee and all(
            isinstance(each, Type) for each in self.evaluator.ancestors(self.path, receiver)
        )

    def _imports(self, trail: list[Found], step: Step, is_first: bool) -> Edges:
        if not self.platform.types_import:
            return
        files = [path for found in trail for path in self._files(found)]
        last = trail[-1]
        if step.mode == records.IMPORT and not isinstance(last, Type):  # overloads may lie in several files
            full_name = last.name if isinstance(last, Member) else step.name
            overloads = self._others(full_name)
            files += [path for path in overloads if self.project.entry(path, f"function:{full_name}")]
        for path in files:
            if path != self.path:
                yield Sighting(self.file, "imports", names.file(path), step.line)
        is_spelled_in_full = self.rules.absolute_names and is_first and step.mode != records.NAME
        if isinstance(last, Name) and (step.mode in _IMPORTS or is_spelled_in_full):
            yield from self._outside_import(last, step)
        elif isinstance(last, Name) and "." in step.name and not last.imported and step.name[0].islower():
            if isinstance(origin := self._origin(last, step), Ref):  # a type named in full needs no import
                yield Sighting(self.file, "depends_on", origin, step.line)
        elif not files and step.mode != records.CALL and Unsettled(ambiguous=True) in trail:
            yield Unresolved("imports", records.plain(step.name), step.line)

    def _others(self, full_name: str) -> list[str]:
        return [home.path for home in self.platform.homes(self.project, self.path, full_name)]

    def _files(self, found: Found) -> list[str]:
        if isinstance(found, Type | Member) and "expected" in self.evaluator.flags(found):
            return [found.path, *self._others(found.name)]  # and each platform's `actual`
        if isinstance(found, Type):
            parts = self.evaluator.parts(found)
            return [] if self.path in parts else parts
        is_named = isinstance(found, Member) and found.top_level and "unnamed" not in found.record.flags
        return [found.path] if isinstance(found, Member) and is_named else []

    def _origin(self, name: Name, step: Step) -> Ref | Origin:
        whole = step.mode in (records.WILDCARD, records.MODULE)
        spaces = {self.platform.namespace_of(reading) for reading in name.readings if not whole}
        if whole or step.mode == records.IMPORT:
            spaces.update(name.readings)
        local = any(
            self.project.declaring(f"{self.platform.name}-namespace:{space}") for space in spaces if space
        )
        return self.platform.origin(self.project, self.path, records.plain(name.readings[-1]), local)

    def _outside_import(self, name: Name, step: Step) -> Edges:
        origin = self._origin(name, step)
        if isinstance(origin, Ref):
            yield Sighting(self.file, "depends_on", origin, step.line)
        elif origin is Origin.STANDARD and step.mode in _IMPORTS:
            yield Sighting(self.file, IMPORTS_STANDARD, names.standard(records.plain(step.name)), step.line)
        elif origin is Origin.UNKNOWN:
            yield Unresolved("depends_on", records.plain(step.name), step.line)
        elif (
            origin is Origin.LOCAL
            and step.mode not in (records.WILDCARD, records.MODULE)
            and not self._is_namespace(name)
        ):
            yield Unresolved("imports", records.plain(step.name), step.line)

    def _is_namespace(self, name: Name) -> bool:
        return any(self.project.declaring(f"{self.platform.name}-namespace:{each}") for each in name.readings)

    def _use(self, owner: Ref, found: Found, step: Step) -> Edges:
        predicate = _PREDICATES.get(step.mode, "mentions")
        if isinstance(found, Member):
            is_called = step.mode == records.CALL or (step.mode == records.NAME and self.rules.names_call)
            is_getter = step.mode == records.NAME and not self.rules.functions_are_values
            is_method = found.is_function and "accessor" not in found.record.flags
            if step.mode == records.CALL and not found.is_function:
                yield Unresolved("calls", step.name, step.line)  # what the field holds
            predicate = "calls" if is_method and (is_called or is_getter) else "mentions"
        if predicate == "mentions":
            yield from self._sightings(owner, predicate, found, step)
        elif isinstance(found, Name) and (outside := self._outside(found, step)):
            yield from self._outside_use(owner, found, outside, step)
        elif sightings := self._sightings(owner, predicate, found, step):
            yield from sightings
        else:
            yield Unresolved(predicate, records.plain(step.name), step.line)

    def _sightings(self, owner: Ref, predicate: str, found: Found, step: Step) -> list[Sighting]:
        return [Sighting(owner, predicate, target, step.line) for target in self.evaluator.symbols(found)]

    def _outside(self, name: Name, step: Step) -> str:
        dotted = records.plain(name.readings[-1])
        if name.imported:
            return "" if self._origin(name, step) is Origin.LOCAL else dotted
        if any(self.project.declaring(f"{self.platform.name}:{reading}") for reading in name.readings):
            return ""  # defined here, but out of sight or for other arguments
        return self.platform.unimported(self.project, self.path, dotted, step.mode != records.CALL)

    def _outside_use(self, owner: Ref, name: Name, dotted: str, step: Step) -> Edges:
        if step.mode == records.BASE:
            yield Sighting(owner, "implements", names.referent(dotted), step.line)
            return
        yield Sighting(owner, "uses", names.referent(dotted), step.line)
        if "." in dotted and isinstance(origin := self._origin(name, step), Ref):
            yield Sighting(owner, "uses", origin, step.line)
