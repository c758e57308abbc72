"""How names are found in Go: through imports, packages, and the files that one build takes."""

import re

from kg.scan.languages.go.builds import are_built_together
from kg.scan.languages.go.parsing import declaration_key
from kg.scan.languages.inference.evaluator import Evaluator
from kg.scan.languages.inference.values import (
    LIBRARY,
    Declared,
    Foreign,
    Module,
    Outside,
    Union,
    Value,
    options_of,
    union,
)
from kg.scan.manifests import gomod
from kg.scan.project import Project

_PREDECLARED = frozenset(
    """
    any append bool byte cap clear close comparable complex complex128 complex64 copy delete error float32
    float64 imag int int16 int32 int64 int8 len make max min new panic print println real recover rune string
    uint uint16 uint32 uint64 uint8 uintptr
    """.split()  # noqa: SIM905
)
_SYNONYMS = {"byte": "uint8", "rune": "int32"}


def _usual_name(import_path: str) -> str:
    """An outside package's name, by the convention that `goimports` assumes."""
    last = re.sub(r"/v(?:[2-9]|\d\d)$", "", import_path).rpartition("/")[2]
    return re.split(r"\W", last.removeprefix("go-"))[0]


class Names(Evaluator):
    """A name that is declared once for each platform is the union of those declarations."""

    ecosystem = "go"

    def __init__(self, project: Project, path: str) -> None:
        self._is_test, self._constraint = path.endswith("_test.go"), project.entry(path, "constraint")
        super().__init__(project, (self._is_test, self._constraint))

    def look_up(self, path: str, op: str, text: str) -> Value | None:
        return self.project.memo(("go name", self.view, path, text), lambda: self._name(path, text), None)

    def _name(self, path: str, name: str) -> Value | None:
        imports: dict[str, list[Value]] = self.project.memo(
            ("go imports", path), lambda: self._imports(path), {}
        )
        if name in imports:
            return imports[name][0]
        if self.form(path, name):
            return Declared(path, name)
        if found := self._declared(path.rpartition("/")[0], self.project.entry(path, "package"), name):
            return found
        if name in _PREDECLARED:
            return Declared(LIBRARY, _SYNONYMS.get(name, name))
        opened = imports.get(".", [])
        for package in opened:
            if isinstance(package, Module) and (found := self.module_member(package, name)):
                return found
        outside = [package for package in opened if isinstance(package, Outside)]
        return self.outside_member(outside[0], name) if len(outside) == 1 and name[:1].isupper() else None

    def _imports(self, path: str) -> dict[str, list[Value]]:
        found: dict[str, list[Value]] = {}
        for alias, import_path in self.project.entry(path, "imports") or ():
            if (package := gomod.locate(self.project, path, import_path)) is None:
                continue
            if package.folder is None:
                found.setdefault(alias or _usual_name(import_path), []).append(
                    Outside(package.module, import_path)
                )
            else:
                name = self._package_name(package.folder)
                found.setdefault(alias or name, []).append(Module(package.folder, name))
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

    def can_see(self, path: str) -> bool:
        return self._is_built(path) and (self._is_test or not path.endswith("_test.go"))

    def files_declaring(self, key: str, package: str) -> list[str]:
        declaring = self.project.declaring(key)
        return [
            path
            for path in declaring
            if self.project.entry(path, "package") == package and self.can_see(path)
        ]

    def _declared(self, folder: str, package: str, name: str) -> Value | None:
        """In one file, or in one for each platform."""
        visible = self.files_declaring(declaration_key(folder, name), package)
        same_build = [path for path in visible if self.project.entry(path, "constraint") == self._constraint]
        return union(
            Declared(path, name) for path in sorted(same_build or visible, key=self._needs_other_tags)
        )

    def _needs_other_tags(self, path: str) -> bool:
        return not are_built_together(self._constraint, self.project.entry(path, "constraint"))

    def _as_usually_built(self, value: Value | None) -> Value | None:
        """Each build's declaration of a name is used, but only the usual builds' types are followed on."""
        if not isinstance(value, Union):
            return value
        usual = (
            one
            for one in value.options
            if not isinstance(one, Declared) or not self._needs_other_tags(one.home)
        )
        return union(usual) or value

    def content(self, value: Value | None) -> Value | None:
        is_variable = any(
            isinstance(one, Declared) and self.form(one.home, one.name) == "variable"
            for one in options_of(value)
        )
        return super().content(self._as_usually_built(value) if is_variable else value)

    def member(self, owner: Value | None, name: str) -> Value | None:
        return super().member(self._as_usually_built(owner), name)

    def module_member(self, module: Module, name: str) -> Value | None:
        return self._declared(module.home, module.name, name)

    def own_member(self, home: str, owner: str, name: str) -> Value | None:
        if home == LIBRARY:
            return None
        return super().own_member(home, owner, name) or self._declared(
            home.rpartition("/")[0], self.project.entry(home, "package"), f"{owner}.{name}"
        )

    def outside_member(self, owner: Outside, name: str) -> Value | None:
        """Beyond a member of an outside type, the types are not known."""
        is_known = owner.name.rpartition("/")[2].count(".") < 2
        return Outside(owner.package, f"{owner.name}.{name}") if is_known else Foreign(owner.name)
