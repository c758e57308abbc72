"""The packages that a repository publishes, and the names by which other code reaches their symbols."""

from collections.abc import Iterator
from typing import NamedTuple

from kg.model import names
from kg.scan import registry
from kg.scan.build import with_snapshot
from kg.scan.languages.inference.values import LIBRARY, Declared, Module, Value, options_of
from kg.scan.languages.javascript.modules import WHOLE
from kg.scan.languages.javascript.names import Names as ScriptNames
from kg.scan.languages.javascript.resolve import entry_points
from kg.scan.languages.python import terms
from kg.scan.languages.python.evaluation import Evaluator
from kg.scan.languages.python.modules import MANIFESTS, PROJECT_NAME
from kg.scan.languages.python.naming import Names as PythonNames
from kg.scan.manifests import npm
from kg.scan.overlay import Files
from kg.scan.project import Project
from kg.scan.snapshot import Snapshot
from kg.store.locks import LONG_WAIT
from kg.store.workspace import Workspace

_NAMESPACE_DEPTH = 2  # as in `package.namespace.name`


class PublicName(NamedTuple):
    symbol: str
    name: str  # as a scan of another repository spells it: `click.echo`, `semver/functions/gt`
    package: str


def public_names(workspace: Workspace) -> list[PublicName]:
    """Of the Python and npm packages in the tree as it is now, re-exports included."""

    def find(snapshot: Snapshot) -> list[PublicName]:
        project = Project(Files(snapshot, {}))
        return sorted({*_of_python(project), *_of_npm(project)})

    return with_snapshot(workspace, workspace.config.get("scan", {}), find, LONG_WAIT)


def ecosystem_of(path: str) -> str:
    """The start of the purls that a file can import."""
    return "pkg:pypi/" if registry.reader_for(path) in ("python", "notebook") else "pkg:npm/"


def _of_python(project: Project) -> Iterator[PublicName]:
    evaluator = Evaluator(project)
    naming = PythonNames(project, evaluator)
    for manifest in (path for name in MANIFESTS for path in project.files_named(name)):
        if not (distribution := project.entry(manifest, PROJECT_NAME)):
            continue
        package = names.package("pypi", distribution).name
        modules = evaluator.modules.shipped_by(manifest.rpartition("/")[0])
        bound = {path: list(filter(str.isidentifier, project.outline(path))) for path in modules}
        anywhere = {name for listed in bound.values() for name in listed}
        for path, dotted in modules.items():
            for name in anywhere if project.entry(path, terms.STARS) else bound[path]:
                for found in naming.of(path, terms.GLOBAL + name).symbols:
                    yield PublicName(names.symbol(found.path, found.name).name, f"{dotted}.{name}", package)


def _of_npm(project: Project) -> Iterator[PublicName]:
    naming = ScriptNames(project)
    for manifest in project.files_named(npm.MANIFEST):
        if name := project.entry(manifest, "name"):
            package = names.package("npm", name).name
            for subpath, path in entry_points(project, manifest):
                for symbol, public in _exported(project, naming, Module(path), name + subpath, 0):
                    yield PublicName(symbol, public, package)


def _exported(
    project: Project, naming: ScriptNames, value: Value | None, public: str, depth: int
) -> Iterator[tuple[str, str]]:
    """The symbols behind a value and its members, each with its name outside."""
    for option in options_of(value):
        if isinstance(whole := naming.callable(option), Declared) and whole.home != LIBRARY:
            yield names.symbol(whole.home, whole.name).name, public
        if isinstance(option, Module) and depth < _NAMESPACE_DEPTH:
            for key in _export_keys(project, naming, option):
                if (member := naming.member(option, key)) != option:
                    outside = public if key == "default" else f"{public}.{key}"
                    yield from _exported(project, naming, member, outside, depth + 1)


def _export_keys(project: Project, naming: ScriptNames, module: Module) -> set[str]:
    """Its own, and those of the modules that it passes on."""
    homes, keys = [module.home], set[str]()
    for home in homes:
        keys |= {key.removeprefix("export:") for key in project.outline(home) if key.startswith("export:")}
        for passed in (*naming.entry(home, "stars"), *naming.entry(home, f"export:{WHOLE}")):
            if isinstance(passed, Module) and passed.home not in homes:
                homes.append(passed.home)
    return keys - {WHOLE}
