"""Edges: each import resolved, and each use followed through imports, re-exports and types."""

from collections.abc import Sequence

from kg.model import names
from kg.model.names import Ref
from kg.model.redaction import without_secrets
from kg.model.test_names import is_script_block
from kg.model.vocabulary import IMPORTS_STANDARD
from kg.scan.languages.inference.edges import Linker, Target
from kg.scan.languages.inference.terms import Op
from kg.scan.languages.inference.usages import Wired
from kg.scan.languages.inference.values import LIBRARY, Declared, Module, Outside, Value, options_of
from kg.scan.languages.javascript import platform, source, templates
from kg.scan.languages.javascript.names import Names
from kg.scan.languages.javascript.parsing import References
from kg.scan.languages.javascript.resolve import is_code, resolve
from kg.scan.manifests import npm
from kg.scan.manifests.declared import beside
from kg.scan.manifests.workspaces import nearest
from kg.scan.project import Project
from kg.scan.reader import Edge, Edges, Sighting, Unresolved

# Frameworks that find their routes by the paths of files.
_FILE_ROUTERS = ("next", "@sveltejs/kit", "astro")


def link(path: str, references: References, project: Project) -> Edges:
    here, run, types_only = names.file(path), _run_imports(references), {}
    has_types = path.lower().endswith((".ts", ".tsx", ".mts", ".cts")) or source.is_component(path)
    for line, specifier, type_only, lazy in references["imports"]:
        module = resolve(project, path, specifier)
        detail = {"type_only": type_only, "lazy": lazy}
        if module is None:
            yield Unresolved("imports", without_secrets(specifier), line)
        elif module.package:
            # TypeScript drops an import whose names are only used as types, whether or not it says `type`.
            if module.types and (type_only or (has_types and specifier not in run)):
                types_only[module.package] = module.types
            package = types_only.get(module.package, module.package)
            yield Sighting(here, "depends_on", names.package("npm", package), line, detail)
        elif module.outside:
            yield Sighting(here, IMPORTS_STANDARD, names.standard(module.outside), line, detail)
        for target in module.paths if module else ():
            yield Sighting(
                here, "imports" if is_code(target) else "references", names.file(target), line, detail
            )
    yield from (Unresolved("imports", text, line) for text, line in references["computed"])
    for relative, line in references["directives"]:
        if (named := beside(path, relative)) and project.has_file(named):
            yield Sighting(here, "references", names.file(named), line)
        else:
            yield Unresolved("references", relative, line)
    for name, line in references["tags"]:
        if component := _registered_component(project, path, name):
            yield from (Sighting(here, verb, names.file(component), line) for verb in ("imports", "calls"))
    edges = list(_Linker(project, path, references, types_only).edges())
    yield from edges
    yield from _as_the_files_own(here, edges)


def _as_the_files_own(file: Ref, edges: list[Edge]) -> Edges:
    """A test block is top-level code too, so its calls are also its file's. Walks pass over those."""
    calls = [edge for edge in edges if isinstance(edge, Sighting) and edge.predicate in ("calls", "uses")]
    direct = {(call.predicate, call.object) for call in calls if call.subject == file}
    for call in calls:
        if (
            is_script_block(call.subject.name.partition("::")[2])
            and (call.predicate, call.object) not in direct
        ):
            yield call._replace(subject=file, detail={"in_tests": True})


def _run_imports(references: References) -> set[str]:
    """The specifiers of which something is called. A method of a declared type does not count."""
    rows, found = references["rows"], set()
    for verb, _, term, _, _ in references["sites"]:
        while verb == "calls" and rows[term][0] in (Op.MEMBER, Op.CONTENT):
            term = rows[term][2][0]
        if verb == "calls" and rows[term][0] == Op.IMPORT:
            found.add(rows[term][1])
    return found


def _registered_component(project: Project, path: str, name: str) -> str | None:
    """The file of a component that the build imports by itself: as declared, or by Nuxt's convention."""
    manifest = nearest(project, path, npm.MANIFEST)
    for declarations in project.declaring(templates.component_key(name)):
        component = beside(declarations, project.entry(declarations, "components")[name])
        if (
            component
            and project.has_file(component)
            and nearest(project, declarations, npm.MANIFEST) == manifest
        ):
            return component
    if npm.declaration(project, path, "nuxt") is None:
        return None
    found = [
        file
        for file in project.files_named(f"{name}.vue")
        if "/components/" in f"/{file}" and nearest(project, file, npm.MANIFEST) == manifest
    ]
    return found[0] if len(found) == 1 else None


class _Linker(Linker):
    purl_type = "npm"

    def __init__(
        self, project: Project, path: str, references: References, types_only: dict[str, str]
    ) -> None:
        super().__init__(Names(project), path, references)
        self._project, self._types_only = project, types_only

    def package(self, outside: Outside) -> list[Ref]:
        return super().package(Outside(self._types_only.get(outside.package, outside.package), outside.name))

    def called(self, value: Value) -> list[Target]:
        if isinstance(value, Module) and source.is_component(value.home):
            return [("calls", names.file(value.home))]
        if not isinstance(value, Declared):
            return super().called(value)
        if value.home == LIBRARY:
            return [("uses", names.referent(value.name))] if value.name in platform.EVALUATORS else []
        targets = super().called(value)
        if self.evaluator.form(value.home, value.name.rpartition(".")[0]) == "variable":
            # An object's own method is also that member of the type that it is declared as.
            targets += [("mentions", symbol) for symbol in self.symbols(self.evaluator.overridden(value))]
        for wrapped in self.evaluator.entry(value.home, f"wraps:{value.name}"):
            for option in options_of(wrapped):
                is_code = (
                    isinstance(option, Declared) and self.evaluator.form(option.home, option.name) != "type"
                )
                own = [
                    symbol for symbol in self.symbols(option) if is_code and ("calls", symbol) not in targets
                ]
                targets += [("mentions", symbol) for symbol in own]
        return targets

    def inherited(self, value: Value) -> list[Target]:
        if isinstance(value, Module) and source.is_component(value.home):
            return [("implements", names.file(value.home))]
        return super().inherited(value)

    def holder(self, wired: Wired, owner: Value | None) -> str:
        if wired.on == "file":
            return next(
                (name for name in _FILE_ROUTERS if npm.declaration(self._project, self.path, name)), ""
            )
        callee = self.frame.settle(wired.callee)
        if isinstance(callee, Declared) and callee.home == LIBRARY and "." not in callee.name:
            return "globalThis"
        return super().holder(wired, owner)

    def find(self, text: str) -> Sequence[Ref]:
        target = beside(self.path, text)
        return [names.file(target)] if target and self._project.has_file(target) else []
