"""How names are found in JavaScript: through imports, exports, CommonJS and the platform's globals."""

import re
from collections.abc import Mapping

from kg.scan.languages.inference.evaluator import Evaluator
from kg.scan.languages.inference.terms import PROMISE, Op
from kg.scan.languages.inference.values import (
    BUILT_IN,
    LIBRARY,
    Declared,
    Instance,
    Module,
    Outside,
    Signature,
    Value,
    union,
)
from kg.scan.languages.javascript import library, platform, source
from kg.scan.languages.javascript.modules import WHOLE
from kg.scan.languages.javascript.parsing import global_key
from kg.scan.languages.javascript.resolve import resolve

_MOST_FORWARDS = 16  # modules whose `module.exports` is the next one


class Names(Evaluator):
    ecosystem = "javascript"

    def library(self) -> Mapping[str, object]:
        return library.outline()

    def look_up(self, path: str, op: str, text: str) -> Value | None:
        if op == Op.IMPORT:
            if (module := resolve(self.project, path, text)) is None:
                return None
            return union(map(Module, module.paths)) or Outside(module.package, module.outside)
        if text in platform.GLOBALS or text in platform.EVALUATORS or self.form(LIBRARY, text):
            return Declared(LIBRARY, text)
        if len(ambient := self.project.declaring(global_key(text))) == 1:
            return Declared(ambient[0], text)
        return BUILT_IN if re.fullmatch(platform.DOM_TYPES, text) else None

    def callable(self, value: Value | None) -> Value | None:
        """For a CommonJS module, what it exports as a whole."""
        for _ in range(_MOST_FORWARDS):
            if not isinstance(value, Module) or not (whole := self.entry(value.home, f"export:{WHOLE}")):
                break
            value = whole[0]
        return value

    def module_member(self, module: Module, name: str) -> Value | None:
        return self.project.memo(("js export", module.home, name), lambda: self._export(module, name), None)

    def _export(self, module: Module, name: str) -> Value | None:
        if name == "default" and source.is_component(module.home):
            return module
        if found := self.entry(module.home, f"export:{name}"):
            return found[0]
        if whole := self.entry(module.home, f"export:{WHOLE}"):
            return self.member(whole[0], name) or (whole[0] if name == "default" else None)
        if name == "default":
            return module
        for star in self.entry(module.home, "stars"):
            # Which names an outside module has is not known.
            if not isinstance(star, Outside) and (member := self.member(star, name)):
                return member
        return None

    def member(self, owner: Value | None, name: str) -> Value | None:
        found = super().member(owner, name)
        if isinstance(owner, Module) and name == "then" and found is None:  # of `import(...)`
            return self.member(Instance(LIBRARY, PROMISE, (owner,)), name)
        if (
            found in (None, BUILT_IN)
            and isinstance(owner, Instance)
            and not self.seen_as(owner, LIBRARY, "Iterable")
        ):
            return self.element(owner) or found  # any name is a key of `{ [name: string]: Till }`
        if found is not None or not isinstance(owner, Declared):
            return found
        if name == "prototype":
            return self.instance(owner)
        if name in ("call", "apply"):
            return owner
        return BUILT_IN if name in ("bind", "name", "length") and self.overloads(owner) else None

    def outside_member(self, owner: Outside, name: str) -> Value | None:
        if name == "default":
            return owner
        described = f"{owner.name}${name}"
        if self.form(LIBRARY, described):
            return Outside(owner.package, f"{owner.name}.{name}", like=Declared(LIBRARY, described))
        return super().outside_member(owner, name)

    def loaded(self, value: Value | None) -> Value | None:
        """`() => import("./Page")` stands for that module's default export."""
        if not isinstance(value, Signature):
            return value
        given = self.argument(value.result, PROMISE, 0) or value.result
        if isinstance(given, Module | Declared):
            return self.member(given, "default") if isinstance(given, Module) else given
        default = self.member(given, "default")
        return default if isinstance(default, Declared | Module) else None
