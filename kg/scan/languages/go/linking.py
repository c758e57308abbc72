"""Edges: imports to packages, and calls through packages, declared types and embedding."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.model import limits, names
from kg.scan.languages.go.parsing import References, declaration_key
from kg.scan.languages.lexical import INSTANCE, RESULT, UNWRAP, WRAP
from kg.scan.manifests import gomod
from kg.scan.project import Project
from kg.scan.reader import Sighting, Unresolved

_PREDECLARED = frozenset(
    """
    any append bool byte cap clear close comparable complex complex128 complex64 copy delete error float32
    float64 imag int int16 int32 int64 int8 len make max min new panic print println real recover rune string
    uint uint16 uint32 uint64 uint8 uintptr
    """.split()  # noqa: SIM905
)
_PACKAGE, _LOCAL, _OUTSIDE, _BUILT_IN = "package", "local", "outside", "built-in"


class Value(NamedTuple):
    """`homes` holds a package's folder, an outside name's module, or a declaration's file for each build."""

    origin: str
    homes: tuple[str, ...]
    name: str = ""
    is_instance: bool = False
    wrappers: int = 0


def link(path: str, references: References, project: Project) -> Iterator[Sighting | Unresolved]:
    for _, import_path, line in references["imports"]:
        package = gomod.locate(project, path, import_path)
        if package is None:
            yield Unresolved("imports", import_path, line)
        elif package.folder is not None:
            yield Sighting(names.file(path), "imports", names.module(package.folder), line)
        elif package.module:
            yield Sighting(names.file(path), "depends_on", names.package("golang", package.module), line)
    values = _Values(project, path)
    for caller, target, text, line in references["calls"]:
        if (edges := _call_edges(values, values.follow(path, target))) is None:
            yield Unresolved("calls", text, line)
        for predicate, entity in edges or ():
            yield Sighting(names.symbol_or_file(path, caller), predicate, entity, line)
    for name, target, text, line in references["bases"]:
        if (base := values.follow(path, target)) is None:
            yield Unresolved("implements", text, line)
        yield from (
            Sighting(names.symbol(path, name), "implements", entity, line) for entity in _entities(base)
        )
    for implementer, interface, line in references["assertions"]:
        value = values.follow(path, implementer)
        if (
            value
            and value.origin == _LOCAL
            and path in value.homes
            and values.form(value) in ("class", "type")
        ):
            for entity in _entities(values.follow(path, interface)):
                yield Sighting(names.symbol(path, value.name), "implements", entity, line)


def _entities(value: Value | None) -> list[names.Ref]:
    if value is None or value.wrappers or value.origin not in (_LOCAL, _OUTSIDE):
        return []
    if value.origin == _OUTSIDE:
        return [names.referent(value.name)]
    return [names.symbol(home, value.name) for home in value.homes]


def _call_edges(values: "_Values", value: Value | None) -> list[tuple[str, names.Ref]] | None:
    if value is not None and value.wrappers:
        return []  # a conversion to a slice or a map
    if value is None or value.is_instance or value.origin == _PACKAGE:
        return None
    if value.origin == _OUTSIDE:
        packages = [names.package("golang", module) for module in value.homes if module]
        return [("uses", entity) for entity in _entities(value) + packages]
    if value.origin == _LOCAL and values.form(value) in ("function", "method"):
        return [("calls", entity) for entity in _entities(value)]
    return []  # a conversion or a built-in


def _usual_name(import_path: str) -> str:
    """An outside package's name, by the convention that `goimports` assumes."""
    last = re.sub(r"/v(?:[2-9]|\d\d)$", "", import_path).rpartition("/")[2]
    return re.split(r"\W", last.removeprefix("go-"))[0]


class _Values:
    def __init__(self, project: Project, path: str) -> None:
        self.project = project
        # What of the calling file decides which declarations it sees.
        self.build = (path.endswith("_test.go"), project.entry(path, "constraint"))

    def form(self, value: Value) -> str | None:
        form: str | None = self.project.entry(value.homes[0], f"form:{value.name}")
        return form

    def follow(self, path: str, target: Sequence[str] | None) -> Value | None:
        if not target:
            return None
        value = self.project.memo(
            ("go name", self.build, path, target[0]), lambda: self._name(path, target[0]), None
        )
        for step in target[1:]:
            value = value and self._step(value, step)
        return value

    def _name(self, path: str, name: str) -> Value | None:
        imports: dict[str, list[Value]] = self.project.memo(
            ("go imports", path), lambda: self._imports(path), {}
        )
        if name in imports:
            return imports[name][0]
        if files := self._declaring(path.rpartition("/")[0], self.project.entry(path, "package"), name, path):
            return self._declared(files, name)
        if name in _PREDECLARED:
            return Value(_BUILT_IN, ())
        opened = imports.get(".", [])
        for package in opened:
            if package.origin == _PACKAGE and (found := self._step(package, name)):
                return found
        outside = [package for package in opened if package.origin == _OUTSIDE]
        return self._step(outside[0], name) if len(outside) == 1 and name[:1].isupper() else None

    def _imports(self, path: str) -> dict[str, list[Value]]:
        found: dict[str, list[Value]] = {}
        for alias, import_path in self.project.entry(path, "imports") or ():
            if (package := gomod.locate(self.project, path, import_path)) is None:
                continue
            if package.folder is None:
                name, value = _usual_name(import_path), Value(_OUTSIDE, (package.module,), import_path)
            else:
                name = self._package_name(package.folder)
                value = Value(_PACKAGE, (package.folder,), name)
            found.setdefault(alias or name, []).append(value)
        return found

    def _package_name(self, folder: str) -> str:
        for path in self.project.files_in(folder):
            if path.endswith(".go") and not path.endswith("_test.go") and self._is_built(path):
                name: str = self.project.entry(path, "package") or "main"
                if name != "main":
                    return name
        return ""

    def _is_built(self, path: str) -> bool:
        return self.project.entry(path, "constraint") != "ignore" and path.rpartition("/")[2][0] not in "_."

    def _declaring(self, folder: str, package: str, name: str, caller: str = "") -> tuple[str, ...]:
        """The files of a package that declare a name: one, or one for each platform."""
        files = self.project.declaring(declaration_key(folder, name))
        if caller in files:
            return (caller,)
        is_test, constraint = self.build
        visible = [
            path
            for path in files
            if self.project.entry(path, "package") == package and self._is_built(path)
            if is_test or not path.endswith("_test.go")
        ]
        return tuple(
            [path for path in visible if self.project.entry(path, "constraint") == constraint] or visible
        )

    def _declared(self, files: tuple[str, ...], name: str) -> Value | None:
        value = Value(_LOCAL, files, name)
        if self.project.entry(files[0], f"value:{name}") is None:
            return value
        found = self._entry(value, f"value:{name}")
        return found._replace(is_instance=True) if found and self.form(value) == "variable" else found

    def _entry(self, owner: Value, key: str) -> Value | None:
        def agreed() -> Value | None:
            found = {self.follow(home, self.project.entry(home, key)) for home in owner.homes}
            return found.pop() if len(found) == 1 else None

        return self.project.memo(("go entry", self.build, owner.homes, key), agreed, None)

    def _step(self, value: Value, step: str) -> Value | None:
        if step == INSTANCE:
            return value._replace(is_instance=True)
        if step == WRAP or (step == UNWRAP and value.wrappers):
            return value._replace(wrappers=value.wrappers + (1 if step == WRAP else -1))
        if step == UNWRAP or value.wrappers:
            return (
                self._entry(value, f"element:{value.name}")
                if step == UNWRAP and value.origin == _LOCAL
                else None
            )
        return self._select(value, step)

    def _select(self, value: Value, step: str) -> Value | None:
        """A member of a value, or the result of calling it."""
        if value.origin == _BUILT_IN:
            return None if step == RESULT else value._replace(is_instance=False)
        if value.origin == _OUTSIDE:
            # Beyond a member of an outside type, the types are not known.
            is_known = step != RESULT and value.name.rpartition("/")[2].count(".") < 2
            return Value(_OUTSIDE, value.homes, f"{value.name}.{step}") if is_known else None
        if value.origin == _PACKAGE:
            files = self._declaring(value.homes[0], value.name, step)
            return self._declared(files, step) if files else None
        if step != RESULT:
            return self.project.memo(
                ("go member", self.build, value, step), lambda: self._member(value, step), None
            )
        if value.is_instance:
            return None
        is_conversion = self.form(value) in ("class", "type")
        return (
            value._replace(is_instance=True) if is_conversion else self._entry(value, f"result:{value.name}")
        )

    def _own_member(self, owner: Value, name: str) -> tuple[bool, Value | None]:
        home, qualified = owner.homes[0], f"{owner.name}.{name}"
        if self.project.entry(home, f"value:{qualified}") is not None:
            return True, self._entry(owner, f"value:{qualified}")
        files = self._declaring(home.rpartition("/")[0], self.project.entry(home, "package"), qualified)
        return bool(files), Value(_LOCAL, files, qualified)

    def _member(self, owner: Value, name: str) -> Value | None:
        """The field or method at the least depth of embedding, if there is just one."""
        level, seen = [owner], {owner}
        while level and len(seen) <= limits.ANCESTORS:
            found = [
                value for exists, value in (self._own_member(holder, name) for holder in level) if exists
            ]
            if found:
                return found[0] if len(found) == 1 else None
            embedded = [
                self.follow(holder.homes[0], target)
                for holder in level
                for target in self.project.entry(holder.homes[0], f"embeds:{holder.name}") or ()
            ]
            level = [
                value
                for value in dict.fromkeys(embedded)
                if value and value.origin == _LOCAL and value not in seen
            ]
            seen.update(level)
        return None
