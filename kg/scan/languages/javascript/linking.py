"""Edges: each import resolved, and each call followed through imports, re-exports and classes."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from kg.model import names
from kg.model.redaction import without_secrets
from kg.scan.languages.javascript import platform
from kg.scan.languages.javascript.expressions import GLOBAL, IMPORT, LOCAL, SUPER
from kg.scan.languages.javascript.parsing import References
from kg.scan.languages.javascript.resolve import is_code, resolve
from kg.scan.languages.lexical import INSTANCE, MAX_STEPS, RESULT, UNWRAP, WRAP
from kg.scan.manifests.declared import beside
from kg.scan.project import Project
from kg.scan.reader import Sighting, Unresolved

OUTSIDE = "outside"


class Value(NamedTuple):
    """A definition in the file `home`, that file as a module, a name in the package `home`, or a global."""

    origin: str
    home: str
    name: str = ""
    is_instance: bool = False
    wrappers: int = 0  # how many arrays deep it is


# The standard library's own values, and what comes of them.
_PLATFORM = Value(GLOBAL, "")
# A name that exists, and so hides any other, but whose value is not known.
_OPAQUE = Value("", "")


def link(path: str, references: References, project: Project) -> Iterator[Sighting | Unresolved]:
    here = names.file(path)
    run = {target[1] for _, target, _, _ in references["calls"] if target and _runs_an_import(target)}
    has_types = path.lower().endswith((".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"))
    for line, specifier, type_only in references["imports"]:
        module = resolve(project, path, specifier)
        detail = {"type_only": True} if type_only else None
        if module is None:
            yield Unresolved("imports", without_secrets(specifier), line)
        elif module.package:
            # TypeScript drops an import whose names are only used as types, whether or not it says `type`.
            is_dropped = type_only or (has_types and specifier not in run)
            package = module.types if module.types and is_dropped else module.package
            yield Sighting(here, "depends_on", names.package("npm", package), line, detail)
        elif module.path and module.path != path:
            yield Sighting(
                here,
                "imports" if is_code(module.path) else "references",
                names.file(module.path),
                line,
                detail,
            )
    yield from (Unresolved("imports", text, line) for text, line in references["computed"])
    for relative, line in references["directives"]:
        if (named := beside(path, relative)) and project.has_file(named):
            yield Sighting(here, "references", names.file(named), line)
        else:
            yield Unresolved("references", relative, line)
    values = _Values(project)
    for predicate, found in (("calls", references["calls"]), ("implements", references["bases"])):
        for subject, target, text, line in found:
            value = values.callable(values.follow(path, target))
            if (edges := _edges(predicate, value, values)) is None:
                yield Unresolved(predicate, text, line)
            for verb, entity in edges or ():
                yield Sighting(names.symbol_or_file(path, subject), verb, entity, line)


def _runs_an_import(target: Sequence[str] | None) -> bool:
    """A method of an imported class does not count, since the class may only be a declared type."""
    return bool(target and target[0] == IMPORT and INSTANCE not in target)


def _edges(predicate: str, value: Value, values: "_Values") -> list[tuple[str, names.Ref]] | None:
    is_call = predicate == "calls"
    if value.origin == LOCAL and not value.is_instance and values.form(value) not in (None, "object"):
        return [(predicate, names.symbol(value.home, value.name))]
    if value.origin == IMPORT and value.home.endswith((".vue", ".svelte")):
        return [(predicate, names.file(value.home))]
    if value.origin == GLOBAL:
        if is_call:
            return [("uses", names.referent(value.name))] if value.name in platform.EVALUATORS else []
        return [(predicate, names.referent(value.name))] if value.name else []
    if value.origin != OUTSIDE:
        return None
    package = [names.package("npm", value.home)] if value.home else []
    # A bare package name means the package.
    named = [] if value.name == value.home else [names.referent(value.name)]
    return (
        [("uses", entity) for entity in named + package] if is_call else [(predicate, (named + package)[0])]
    )


class _Values:
    def __init__(self, project: Project) -> None:
        self.project = project

    def form(self, value: Value) -> str | None:
        form: str | None = self.project.entry(value.home, f"form:{value.name}")
        return form

    def follow(self, path: str, target: Sequence[str] | None) -> Value:
        if not target:
            return _OPAQUE
        origin, name, *steps = target
        if origin == LOCAL:
            value = Value(LOCAL, path, name)
        elif origin == GLOBAL:
            value = (
                Value(GLOBAL, "", name)
                if name in platform.GLOBALS or name in platform.EVALUATORS
                else _OPAQUE
            )
        elif module := resolve(self.project, path, name):
            package = module.types if module.types and not _runs_an_import(target) else module.package
            value = Value(IMPORT, module.path) if module.path else Value(OUTSIDE, package, module.outside)
        else:
            return _OPAQUE
        for step in steps:
            value = self._step(value, step) or _OPAQUE
        return value

    def callable(self, value: Value) -> Value:
        """For a CommonJS module, what it exports as a whole."""
        for _ in range(MAX_STEPS):
            if value.origin != IMPORT or (whole := self._entry(value.home, "export:=")) is None:
                break
            value = whole
        return value

    def _entry(self, path: str, key: str) -> Value | None:
        if (target := self.project.entry(path, key)) is None:
            return None
        return self.project.memo(("js entry", path, key), lambda: self.follow(path, target), _OPAQUE)

    def _step(self, value: Value, step: str) -> Value | None:
        if step == WRAP:
            return value._replace(wrappers=value.wrappers + 1)
        if step == UNWRAP:
            return value._replace(wrappers=value.wrappers - 1) if value.wrappers else None
        return _PLATFORM if value.wrappers else self._select(value, step)

    def _select(self, value: Value, step: str) -> Value | None:
        if step in (INSTANCE, RESULT):
            value = self.callable(value)
        if value.origin == GLOBAL:
            # What a built-in returns may be anything that it was given.
            return None if step == RESULT else _PLATFORM
        if value.origin == OUTSIDE:
            if step == RESULT:
                return None
            if step == INSTANCE:
                return value._replace(is_instance=True)
            return value if step == "default" else Value(OUTSIDE, value.home, f"{value.name}.{step}")
        if not value.origin:
            return None
        if step == INSTANCE:
            return value._replace(is_instance=True) if value.origin == LOCAL else None
        if step == RESULT:
            return self._entry(value.home, f"result:{value.name}")
        if step == SUPER:
            return self._entry(value.home, f"base:{value.name}:0")
        find = self._export if value.origin == IMPORT else self._member
        return self.project.memo(("js member", value, step), lambda: find(value, step), None)

    def _export(self, module: Value, name: str) -> Value | None:
        if found := self._entry(module.home, f"export:{name}"):
            return found
        if whole := self._entry(module.home, "export:="):
            return self._step(whole, name) or (whole if name == "default" else None)
        if name == "default":
            return module
        for target in self.project.entry(module.home, "stars") or ():
            source = self.follow(module.home, target)
            # Which names an outside module has is not known.
            if source.origin in (IMPORT, LOCAL) and (found := self._step(source, name)):
                return found
        return None

    def _member(self, owner: Value, name: str) -> Value | None:
        member = Value(LOCAL, owner.home, f"{owner.name}.{name}")
        if found := self._entry(owner.home, f"value:{member.name}"):
            return found
        if self.form(member):
            return member
        form = self.form(owner)
        if name == "prototype":
            return owner._replace(is_instance=True)
        if name in ("call", "apply") and form in ("function", "method") and not owner.is_instance:
            return owner
        for index in count():
            if (base := self._entry(owner.home, f"base:{owner.name}:{index}")) is None:
                break
            base = self.callable(base)
            if base.origin in (LOCAL, IMPORT) and (found := self._step(base, name)):
                return found
        return None
