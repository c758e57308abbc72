"""Edges: imports to packages, uses through packages and types, and the interfaces that types satisfy."""

from kg.model import names
from kg.model.vocabulary import IMPORTS_STANDARD
from kg.scan.languages.go.interfaces import Interfaces
from kg.scan.languages.go.names import Names
from kg.scan.languages.go.parsing import References
from kg.scan.languages.inference.edges import Linker, Target
from kg.scan.languages.inference.values import LIBRARY, Declared, Instance, Value, options_of
from kg.scan.manifests import gomod
from kg.scan.project import Project
from kg.scan.reader import Edges, Sighting, Unresolved


def link(path: str, references: References, project: Project) -> Edges:
    for _, import_path, line in references["imports"]:
        package = gomod.locate(project, path, import_path)
        if package is None:
            yield Unresolved("imports", import_path, line)
        elif package.folder is not None:
            yield Sighting(names.file(path), "imports", names.module(package.folder), line)
        elif package.module:
            yield Sighting(names.file(path), "depends_on", names.package("golang", package.module), line)
        elif "." not in import_path.partition("/")[0] and import_path != "C":
            yield Sighting(names.file(path), IMPORTS_STANDARD, names.standard(import_path), line)
    known = Names(project, path)
    linker = _Linker(known, path, references)
    stated = set()
    for edge in (*linker.edges(), *linker.asserted(references)):
        yield edge
        if isinstance(edge, Sighting) and edge.predicate == "implements":
            stated.add((edge.subject, edge.object))
    interfaces = Interfaces(known)
    for name, line in references["types"]:
        for interface in interfaces.satisfied_by(Instance(path, name)):
            pair = names.symbol(path, name), names.symbol(interface.home, interface.name)
            if pair not in stated:
                yield Sighting(pair[0], "implements", pair[1], line, {"implicit": True})


class _Linker(Linker):
    purl_type = "golang"

    def asserted(self, references: References) -> Edges:
        """`var _ Reader = (*File)(nil)`. A file's facts are about its own symbols."""
        for implementer, interface, line in references["assertions"]:
            own = self.frame.settle(implementer)
            is_own = isinstance(own, Instance) and own.home == self.path
            subject = names.symbol_or_file(
                self.path, own.name if is_own and isinstance(own, Instance) else ""
            )
            for option in options_of(self.frame.settle(interface)):
                targets = (
                    self.inherited(option) if is_own else [("mentions", one) for one in self.symbols(option)]
                )
                yield from (Sighting(subject, verb, entity, line) for verb, entity in targets)

    def called(self, value: Value) -> list[Target]:
        if isinstance(value, Declared) and self.evaluator.form(value.home, value.name) in ("class", "type"):
            return [("mentions", symbol) for symbol in self.symbols(value)]  # a conversion
        return super().called(value)

    def inherited(self, value: Value) -> list[Target]:
        return [] if isinstance(value, Declared) and value.home == LIBRARY else super().inherited(value)
