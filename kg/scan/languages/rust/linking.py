"""Edges: modules, uses, traits and the uses of names, by Rust's rules for paths."""

from kg.model import names
from kg.model.names import Ref
from kg.model.test_names import RUST_TEST
from kg.model.vocabulary import IMPORTS_STANDARD
from kg.scan.languages.inference.edges import Linker, Target
from kg.scan.languages.inference.values import Declared, Foreign, Module, Outside, Value
from kg.scan.languages.rust import modules
from kg.scan.languages.rust.names import Names
from kg.scan.languages.rust.parsing import References
from kg.scan.languages.rust.paths import FIELD, Path
from kg.scan.manifests.declared import beside
from kg.scan.project import Project
from kg.scan.reader import Edges, Sighting, Unresolved


def link(path: str, references: References, project: Project) -> Edges:
    here, known = names.file(path), Names(project)
    for name, line in references["modules"]:
        if not (files := modules.files_of(project, path, name)):
            yield Unresolved("imports", f"mod {name}", line)
        yield from (Sighting(here, "imports", names.file(file), line) for file in files)
    for macro, relative, line in references["includes"]:
        predicate = "includes" if macro == "include" else "references"
        if relative and (target := beside(path, relative)) and project.has_file(target):
            yield Sighting(here, predicate, names.file(target), line)
        else:
            yield Unresolved(predicate, f"{macro}!({relative})", line)
    for test, line in references["tests"]:
        yield Sighting(names.symbol(path, test), "uses", names.referent(RUST_TEST), line)
    yield from _imports(path, references, known)
    linker = _Linker(known, path, references)
    yield from linker.edges()
    yield from linker.traits(references)


def _imports(path: str, references: References, known: Names) -> Edges:
    """A path depends on the last module that it names, in a `use` or written out in code."""
    for is_use, paths in ((True, references["imports"]), (False, references["paths"])):
        for text, line in paths:
            source = known.last_module(path, text)
            if source is None and is_use:
                yield Unresolved("imports", "::".join(Path.from_text(text).segments), line)
            elif isinstance(source, Module) and source.home != path:
                yield Sighting(names.file(path), "imports", names.file(source.home), line)
            elif isinstance(source, Outside) and source.package:
                yield Sighting(names.file(path), "depends_on", names.package("cargo", source.package), line)
            elif isinstance(source, Outside) and is_use:
                module = names.standard(".".join(Path.from_text(text).segments[:2]))
                yield Sighting(names.file(path), IMPORTS_STANDARD, module, line)


class _Linker(Linker):
    purl_type = "cargo"

    def symbol(self, declared: Declared) -> Ref:
        return names.symbol(declared.home, declared.name.replace(f".{FIELD}", "."))

    def called(self, value: Value) -> list[Target]:
        if isinstance(value, Declared) and self.evaluator.outlined(value.home, f"variant:{value.name}"):
            return [
                ("calls", names.symbol(value.home, value.name.rpartition(".")[0])),
                ("mentions", self.symbol(value)),
            ]
        return super().called(value)

    def traits(self, references: References) -> Edges:
        for implementer, trait, text, line in references["bases"]:
            own, implemented = self.frame.settle(implementer), self.frame.settle(trait)
            # A file's facts are about its own symbols, so an `impl` for another file's type is the file's.
            name = own.name if isinstance(own, Declared) and own.home == self.path else ""
            if implemented is None or isinstance(implemented, Foreign):
                yield Unresolved("implements", text, line)
                continue
            for verb, entity in self.inherited(implemented):
                yield Sighting(names.symbol_or_file(self.path, name), verb, entity, line)
