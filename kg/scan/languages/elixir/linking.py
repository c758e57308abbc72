"""An Elixir file's edges: modules by their full name, functions by name and arity."""

import posixpath

from kg.model import limits, names
from kg.model.names import Ref
from kg.scan.frameworks import wiring
from kg.scan.frameworks.table import table_for
from kg.scan.frameworks.wiring import Argument, Usage
from kg.scan.languages.elixir.parsing import Import, Use
from kg.scan.manifests.declared import squashed
from kg.scan.project import Project, folders_above
from kg.scan.reader import Edges, Possible, Sighting, Unresolved

_STANDARD_LIBRARY = frozenset(
    """
    Access Agent Application Atom Base Behaviour Bitwise Calendar Code Collectable Config Date DateTime Dict
    Duration DynamicSupervisor EEx Enum Enumerable ExUnit Exception File Float Function GenEvent GenServer
    HashDict HashSet IEx IO Inspect Integer JSON Kernel Keyword List Logger Macro Map MapSet Mix Module
    NaiveDateTime Node OptionParser PartitionSupervisor Path Port Process Protocol Range Record Regex
    Registry Set Stream String StringIO Supervisor System Task Time Tuple URI Version Any BitString PID
    Reference
    """.split()  # noqa: SIM905
)
# Modules that a package keeps under another's name.
_KNOWN = {
    "Ecto.Migration": "ecto_sql",
    "Ecto.Migrator": "ecto_sql",
    "Ecto.Adapters": "ecto_sql",
    "Phoenix.Component": "phoenix_live_view",
    "Phoenix.LiveComponent": "phoenix_live_view",
    "Phoenix.LiveViewTest": "phoenix_live_view",
}


def link(path: str, references: tuple[list[Import], list[Use]], project: Project) -> Edges:
    linker = _Linker(path, references[0], project)
    uses = [Use(*stored) for stored in references[1]]
    bases = {(use.line, use.module) for use in uses if use.kind == "base"}
    for use in uses:
        subject = names.symbol_or_file(path, use.symbol)
        match use.kind:
            case "module" | "type":
                yield from linker.on_module(use)
                if (use.line, use.module) not in bases:
                    yield from linker.on_mention(subject, use)
            case "directive":
                yield from linker.on_module(use)
            case "field":
                yield from linker.on_mention(subject, use)
            case "alias":  # it may name a mere prefix of modules, so one that finds nothing is no loss
                yield from (edge for edge in linker.on_module(use) if isinstance(edge, Sighting))
            case "base":
                yield from linker.on_base(subject, use.line, use.module)
            case "remote":
                yield from linker.on_remote(subject, use.line, use.module, use.name, use.arity)
            case "local":
                yield from linker.on_local(subject, use)
        if use.kind in ("remote", "field") and use.name and not use.module:
            yield Possible(use.name, "calls" if use.kind == "remote" else "mentions", use.symbol, use.line)
        if use.texts:
            yield from linker.wired(subject, use)


class _Linker:
    def __init__(self, path: str, imports: list[Import], project: Project) -> None:
        self._path = path
        self._imports = imports
        self._project = project

    def _home(self, module: str) -> str | None:
        """The file that defines a module. Of several, the one in the nearest Mix project."""
        module = module.lstrip(":")
        files = self._project.declaring(f"elixir:{module}")
        if self._path in files:
            return self._path
        if self._path.endswith(".ex"):  # scripts and tests are not compiled with it
            files = [file for file in files if file.endswith(".ex")]
        for folder in folders_above(self._path) if len(files) > 1 else ():
            if self._project.has_file(posixpath.join(folder, "mix.exs")):
                files = [file for file in files if not folder or file.startswith(f"{folder}/")]
                break
        return files[0] if len(files) == 1 else None

    def _packages(self) -> dict[str, str]:
        packages: dict[str, str] = {}
        for folder in folders_above(self._path):
            for name in ("mix.exs", "mix.lock"):
                listed = self._project.entry(posixpath.join(folder, name), "packages") or {}
                packages |= {squashed(app): package for app, package in listed.items()}
        return packages

    def _package(self, module: str) -> Ref | None:
        """The package that the longest start of a module's name spells: `Phoenix.LiveView.JS`."""
        key = ("hex", posixpath.dirname(self._path))
        packages: dict[str, str] = self._project.memo(key, self._packages, {})
        parts = module.lstrip(":").split(".")
        if parts[0] in _STANDARD_LIBRARY or self._project.declaring(f"elixir:{module}"):
            return None
        starts = [_KNOWN.get(".".join(parts[:2]), ""), *("".join(parts[:n]) for n in (4, 3, 2, 1))]
        found = next((packages[squashed(start)] for start in starts if squashed(start) in packages), None)
        return names.package("hex", found) if found else None

    def _is_outside(self, module: str) -> bool:
        first = module.partition(".")[0]
        is_error = first == module and module.endswith("Error")
        return first in _STANDARD_LIBRARY or module.startswith(":") or is_error or bool(self._package(module))

    def on_module(self, use: Use) -> Edges:
        line, module = use.line, use.module
        detail = {"type_only": True} if use.kind == "type" else None
        if home := self._home(module):
            if home != self._path:
                yield Sighting(names.file(self._path), "imports", names.file(home), line, detail)
        elif package := self._package(module):
            yield Sighting(names.file(self._path), "depends_on", package, line, detail)
        elif not self._is_outside(module):
            yield Unresolved("imports", module or "a computed module", line)

    def on_mention(self, subject: Ref, use: Use) -> Edges:
        """A module, or one of its attributes or fields."""
        key = f"field {use.module}.{use.name}" if use.name else f"module {use.module.lstrip(':')}"
        if (home := self._home(use.module)) and (symbol := self._project.entry(home, key)):
            yield Sighting(subject, "mentions", names.symbol(home, symbol), use.line)

    def wired(self, subject: Ref, use: Use) -> Edges:
        """A route's handler is its module and action together, which a row picks as `handler`."""
        given = [Argument("", [text] if text else []) for text in use.texts]
        given.append(Argument("handler", [".".join(use.texts[1:3])]))
        holder = use.module if use.kind == "remote" else ""
        return wiring.sightings(
            table_for("elixir"),
            Usage("call", holder, use.name, subject, use.line, given, prefix=use.prefix),
            self._function,
        )

    def _function(self, dotted: str) -> list[Ref]:
        home = self._home(dotted.rpartition(".")[0])
        return (
            [names.symbol(home, dotted)] if home and self._project.entry(home, f"function {dotted}/2") else []
        )

    def on_base(self, subject: Ref, line: int, module: str) -> Edges:
        if home := self._home(module):
            yield Sighting(subject, "implements", names.symbol(home, module.lstrip(":")), line)
        elif self._is_outside(module):
            yield Sighting(subject, "implements", names.referent(module.lstrip(":")), line)
        else:
            yield Unresolved("implements", module or "a computed module", line)

    def on_remote(self, subject: Ref, line: int, module: str, name: str, arity: int) -> Edges:
        home, function = self._home(module), f"{module.lstrip(':')}.{name}"
        if home and self._project.entry(home, f"function {function}/{arity}"):
            yield Sighting(subject, "calls", names.symbol(home, function), line)
        elif not home and self._is_outside(module):
            yield Sighting(subject, "uses", names.referent(function.removesuffix(".__using__")), line)
            if package := self._package(module):
                yield Sighting(subject, "uses", package, line)
                yield Sighting(names.file(self._path), "depends_on", package, line)
        else:
            yield Unresolved("calls", function.lstrip("."), line)

    def on_local(self, subject: Ref, use: Use) -> Edges:
        line, owner, name, arity, latest = use.line, use.module, use.name, use.arity, use.latest_import
        if self._project.entry(self._path, f"function {owner}.{name}/{arity}"):
            return self.on_remote(subject, line, owner, name, arity)
        seen: set[str] = set()  # a later import of a module replaces the earlier one
        for _ in range(limits.ELIXIR_IMPORTS):
            if latest < 0:
                break
            latest, module, only, but = self._imports[latest]
            if module not in seen and f"{name}/{arity}" not in but:
                home = self._home(module)
                is_public = (
                    home and self._project.entry(home, f"function {module}.{name}/{arity}") == "public"
                )
                if is_public if only is None else f"{name}/{arity}" in only:
                    return self.on_remote(subject, line, module, name, arity)
            seen.add(module)
        return iter([Unresolved("calls", name, line)])
