"""Turns the chains of one file into edges."""

from collections.abc import Callable, Sequence

from kg.model import names
from kg.model.names import Ref
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.found import Found, Member, Name, Type, Unsettled
from kg.scan.languages.scoped.platform import Origin, Platform
from kg.scan.languages.scoped.records import Reference, Step
from kg.scan.languages.scoped.resolver import Resolver
from kg.scan.project import Project
from kg.scan.reader import Edges, Sighting, Unresolved

_IMPORTS = (records.IMPORT, records.WILDCARD, records.MODULE)
_PREDICATES = {records.CALL: "calls", records.NEW: "calls", records.BASE: "implements"}


def link_on(platform: Platform) -> Callable[[str, Sequence[Reference], Project], Edges]:
    """The `link` of a reader whose language runs on this platform."""

    def link(path: str, references: Sequence[Reference], project: Project) -> Edges:
        linker = _Linker(path, project, platform)
        for scope, owner, stored in references or ():
            yield from linker.link(scope, names.symbol_or_file(path, owner), records.chain(stored))

    return link


class _Linker:
    def __init__(self, path: str, project: Project, platform: Platform) -> None:
        self.path, self.project, self.platform = path, project, platform
        self.file = names.file(path)
        self.resolver = Resolver(project, platform)
        self._starts: dict[tuple[str, Step], list[Found]] = {}

    def link(self, scope: str, owner: Ref, steps: records.Chain) -> Edges:
        first = steps[0]
        if first.mode in (records.INCLUDE, records.LIBRARY):
            yield from self.platform.file_edges(self.project, self.path, first)
            return
        if first.mode == records.MODULE:
            yield from self._outside_import(Name((first.name,)), first)
            return
        key = (scope, first._replace(line=0))
        if key not in self._starts:
            self._starts[key] = self.resolver.start(self.path, scope, first)
        trail = self._starts[key]
        for index, step in enumerate(steps):
            if index:
                before = self.resolver.after(trail[-1], steps[index - 1])
                trail = [self.resolver.advance(self.path, scope, before, step)]
                if isinstance(trail[0], Member) and "constant" in trail[0].record.flags:
                    # C# reads `Level.Debug` as the enum's, even beside a property called `Level`.
                    trail.insert(0, Type(trail[0].owner, trail[0].path))
            if step.line and step.mode not in (records.SELF, records.OPAQUE):
                yield from self._imports(trail, step, is_first=index == 0)
                yield from self._use(owner, trail[-1], step)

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
        is_spelled_in_full = self.resolver.rules(self.path).absolute_names and is_first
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
        if isinstance(found, Type | Member) and "expected" in self.resolver.flags(found):
            return [found.path, *self._others(found.name)]  # and each platform's `actual`
        if isinstance(found, Type):
            parts = self.resolver.parts(found)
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
        predicate = _PREDICATES.get(step.mode)
        if step.mode == records.NAME and isinstance(found, Member) and found.is_function:
            predicate = "calls"
        if predicate is None:
            return
        if isinstance(found, Name) and (outside := self._outside(found, step)):
            yield from self._outside_use(owner, found, outside, step)
        elif targets := self._targets(found):
            yield from (Sighting(owner, predicate, target, step.line) for target in targets)
        else:
            yield Unresolved(predicate, records.plain(step.name), step.line)

    def _targets(self, found: Found) -> list[Ref]:
        if isinstance(found, Type) and (record := self.resolver.record(found)) and record.symbol:
            return [names.symbol(found.path, record.symbol)]
        if not (isinstance(found, Member) and found.is_function):
            return []
        if found.record.symbol:
            return [names.symbol(found.path, found.record.symbol)]
        return self.platform.bodies(self.project, self.path, found.path, found.name)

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
