"""What a path means in a module, through items, uses, globs and crates, and what a method call means."""

from collections.abc import Sequence
from typing import NamedTuple

from kg.scan.languages.lexical import INSTANCE, RESULT, UNWRAP, WRAP
from kg.scan.languages.rust import modules
from kg.scan.languages.rust.expressions import FIELD, MACRO
from kg.scan.languages.rust.modules import Module
from kg.scan.manifests import cargo
from kg.scan.manifests.workspaces import nearest
from kg.scan.project import Project

TYPES, VALUES = "type", "value"
MODULE, ITEM, VARIANT, OUTSIDE, BUILT_IN, OPAQUE = (
    "module",
    "item",
    "variant",
    "outside",
    "built-in",
    "opaque",
)

_STANDARD_CRATES = ("std", "core", "alloc", "proc_macro", "test")
# Crates that the standard library itself builds on reach it under these names.
_STANDARD_STAND_IN = "rustc-std-workspace-"
_PRELUDE = frozenset(
    """
    AsMut AsRef Box Clone Copy Debug Default DoubleEndedIterator Drop Eq Err ExactSizeIterator Extend Fn FnMut
    FnOnce From FromIterator Hash Into IntoIterator Iterator None Ok Option Ord PartialEq PartialOrd Result
    Send Sized Some String Sync ToOwned ToString TryFrom TryInto Unpin Vec char drop f32 f64 i128 i16 i32 i64
    i8 isize str u128 u16 u32 u64 u8 usize
    """.split()  # noqa: SIM905
)
_STANDARD_MACROS = frozenset(
    """
    assert assert_eq assert_ne cfg column compile_error concat dbg debug_assert debug_assert_eq
    debug_assert_ne env eprint eprintln file format format_args include include_bytes include_str line matches
    module_path option_env panic print println stringify thread_local todo unimplemented unreachable vec write
    writeln
    """.split()  # noqa: SIM905
)
# Methods of an `Option`, a `Vec` or an iterator whose result wraps the same things.
_REWRAPPING = frozenset(
    """
    as_mut as_ref clone drain first first_mut into_iter iter iter_mut last last_mut next ok pop rev skip take
    """.split()  # noqa: SIM905
)


class Value(NamedTuple):
    """`home` is a file, or an outside name's package. `name` is a module's prefix or a variant's enum."""

    origin: str
    home: str = ""
    name: str = ""
    is_instance: bool = False
    wrappers: int = 0
    variant: str = ""


class Names:
    def __init__(self, project: Project) -> None:
        self.project = project

    def follow(self, path: str, target: Sequence[str] | None, namespace: str) -> Value | None:
        if not target:
            return None
        module, written, steps = Module(path, target[0]), target[1].split("::"), target[2:]
        if list(steps) == [MACRO]:
            return self._macro(module, written)
        value = self._path(
            module, written, namespace if not steps else TYPES if steps[0] == INSTANCE else VALUES
        )
        for step in steps:
            value = value and self._step(value, step)
        return None if value is None or value.origin == OPAQUE else value

    def last_module(self, path: str, target: Sequence[str]) -> Value | None:
        """The last local module that a path names, or else what it starts with."""
        value, rest = self._start(Module(path, target[0]), target[1].split("::"), TYPES, is_use=True)
        for segment in rest:
            inner = value and value.origin == MODULE and self._segment(value, segment, TYPES)
            if not inner or inner.origin != MODULE:
                break
            value = inner
        return value

    def _path(self, module: Module, written: list[str], namespace: str, is_use: bool = False) -> Value | None:
        value, rest = self._start(module, written, namespace, is_use)
        for index, segment in enumerate(rest, 1):
            value = value and self._segment(value, segment, namespace if index == len(rest) else TYPES)
        return value

    def _start(
        self, module: Module, written: list[str], namespace: str, is_use: bool
    ) -> tuple[Value | None, list[str]]:
        first, *rest = written
        root = modules.crate_root(self.project, module.path)
        if first == "crate":
            return Value(MODULE, *root), rest
        if first in ("self", "super"):
            return Value(MODULE, *module), written
        if not first and rest:
            return self._crate(module, rest[0]) or self._in_module(root, rest[0], TYPES), rest[1:]
        namespace = TYPES if rest else namespace
        found = self._in_module(module, first, namespace) or (
            self._crate(module, first) if namespace == TYPES else None
        )
        if found is None and is_use and self._is_2015(module):  # there, a `use` starts at the crate's root
            found = self._in_module(root, first, namespace)
        return found or (Value(BUILT_IN, "", first) if first in _PRELUDE else None), rest

    def _is_2015(self, module: Module) -> bool:
        manifest = nearest(self.project, module.path, cargo.MANIFEST)
        return bool(manifest and self.project.entry(manifest, "is_2015"))

    def _crate(self, module: Module, name: str) -> Value | None:
        root = modules.crate_root(self.project, module.path)
        if (name := self.project.entry(root.path, f"extern:{name}") or name) == "self":
            return Value(MODULE, *root)
        crate = cargo.crates(self.project, root.path).get(name)
        if crate is None:
            return Value(OUTSIDE, "", name) if name in _STANDARD_CRATES else None
        if crate.package.startswith(_STANDARD_STAND_IN):
            return Value(OUTSIDE, "", crate.package.removeprefix(_STANDARD_STAND_IN))
        if crate.package:
            return Value(OUTSIDE, crate.package, name)
        library = cargo.library_root(self.project, crate.manifest)
        return Value(MODULE, library) if library else None

    def _segment(self, owner: Value, name: str, namespace: str) -> Value | None:
        if owner.origin != MODULE:
            return self._member(owner, name)
        module = Module(owner.home, owner.name)
        if name == "super":
            above = modules.parent(self.project, module)
            return Value(MODULE, *above.module) if above else None
        return owner if name == "self" else self._in_module(module, name, namespace)

    def _in_module(self, module: Module, name: str, namespace: str, private: bool = True) -> Value | None:
        def find() -> Value | None:
            return self._named(module, name, namespace, private) or self._globbed(
                module, name, namespace, private
            )

        return self.project.memo(("rust name", module, name, namespace, private), find, None)

    def _named(self, module: Module, name: str, namespace: str, private: bool) -> Value | None:
        qualified = module.prefix + name
        form, public = self.project.entry(module.path, f"{namespace}:{qualified}") or ("", False)
        if form and (public or private):
            if form == "module":
                files = modules.files_of(self.project, module.path, qualified)
                return Value(MODULE, next(iter(files))) if files else Value(OPAQUE)
            if form == "inline":
                return Value(MODULE, module.path, f"{qualified}.")
            return Value(OPAQUE) if form == "constant" else Value(ITEM, module.path, qualified)
        for (_, path), public in self.project.entry(module.path, f"use:{qualified}") or ():
            written = path.split("::")
            # In `use time::time`, the function does not hide the crate.
            is_visible = (public or private) and not (namespace == TYPES and written[0] == name)
            if is_visible and (found := self._path(module, written, namespace, is_use=True)):
                return found
        return None

    def _globbed(self, module: Module, name: str, namespace: str, private: bool) -> Value | None:
        globs: list[tuple[Value, bool]] = self.project.memo(
            ("rust globs", module), lambda: self._globs(module), []
        )
        for source, public in globs:
            found = None
            if source.origin == MODULE and (public or private):
                inner = Module(source.home, source.name)
                is_above = private and inner in modules.ancestors(self.project, module)
                found = self._in_module(inner, name, namespace, is_above)
            elif source.origin == ITEM and self.project.entry(source.home, f"variant:{source.name}.{name}"):
                found = source._replace(origin=VARIANT, variant=name)
            if found:
                return found
        return None

    def _globs(self, module: Module) -> list[tuple[Value, bool]]:
        listed = self.project.entry(module.path, f"use:{module.prefix}*") or ()
        sources = [
            (self._path(module, path.split("::"), TYPES, is_use=True), public) for (_, path), public in listed
        ]
        return [(source, public) for source, public in sources if source]

    def _entry(self, owner: Value, key: str) -> Value | None:
        target = self.project.entry(owner.home, key)
        return self.project.memo(
            ("rust entry", owner.home, key), lambda: self.follow(owner.home, target, TYPES), None
        )

    def _step(self, value: Value, step: str) -> Value | None:
        if step in (WRAP, UNWRAP):
            wrappers = value.wrappers + (1 if step == WRAP else -1)
            return value._replace(wrappers=wrappers) if wrappers >= 0 else None
        if value.wrappers:
            return value if step in _REWRAPPING or step == RESULT else Value(BUILT_IN)
        if step.startswith(FIELD) and value.origin == VARIANT:
            return self._entry(value, f"field:{value.name}.{value.variant}{step}")
        if step.startswith(FIELD):
            return self._entry(value, f"field:{value.name}{step}") if value.origin == ITEM else None
        if step == INSTANCE or (step == RESULT and value.origin == VARIANT):
            return Value(ITEM if value.origin == VARIANT else value.origin, value.home, value.name, True)
        if step != RESULT:
            # An outside value's members are known only where its type is written.
            return self._member(value, step) if value.is_instance or value.origin != OUTSIDE else None
        if value.origin != ITEM or value.is_instance:
            return None
        if (self.project.entry(value.home, f"value:{value.name}") or [""])[0] == "class":
            return value._replace(is_instance=True)
        return self._entry(value, f"result:{value.name}")

    def _member(self, owner: Value, name: str) -> Value | None:
        if owner.origin == OUTSIDE:
            return Value(OUTSIDE, owner.home, f"{owner.name}.{name}")
        if owner.origin == BUILT_IN:
            return Value(BUILT_IN)
        if owner.origin != ITEM:
            return None
        return self.project.memo(("rust member", owner, name), lambda: self._own_member(owner, name), None)

    def _own_member(self, owner: Value, name: str) -> Value | None:
        if self.project.entry(owner.home, f"variant:{owner.name}.{name}"):
            return Value(VARIANT, owner.home, owner.name, variant=name)
        short = f"{owner.name.rpartition('.')[2]}.{name}"
        methods = [
            (is_inherent, Value(ITEM, path, qualified))
            for path in self.project.declaring(modules.method_key(short))
            for qualified, own, is_inherent in self.project.entry(path, f"self:{short}")
            if self.follow(path, own, TYPES) == owner._replace(is_instance=False)
        ]
        best = {method for is_inherent, method in methods if is_inherent} or {method for _, method in methods}
        if best:
            return best.pop() if len(best) == 1 else None
        if aliased := self._entry(owner, f"alias:{owner.name}"):
            return self._member(aliased, name)
        provided = {found for trait in self._traits(owner) if (found := self._member(trait, name))}
        return provided.pop() if len(provided) == 1 else None

    def _traits(self, owner: Value) -> list[Value]:
        """The local traits that a type implements."""
        name = owner.name.rpartition(".")[2]
        traits = [
            self.follow(path, trait, TYPES)
            for path in self.project.declaring(modules.method_key(name))
            for own, trait in self.project.entry(path, f"traits:{name}")
            if self.follow(path, own, TYPES) == owner._replace(is_instance=False)
        ]
        return [trait for trait in traits if trait and trait.origin == ITEM]

    def _macro(self, module: Module, written: list[str]) -> Value | None:
        if len(written) == 1:
            if found := self._macro_in_scope(module, f"{written[0]}!"):
                return found
            if imported := self.project.entry(module.path, f"use:{module.prefix}{written[0]}"):
                written = imported[0][0][1].split("::")
            elif written[0] in _STANDARD_MACROS:
                return Value(BUILT_IN)
        owner = self._path(module, written[:-1] or ["self"], TYPES, is_use=True)
        if owner is None or owner.origin != MODULE:
            return owner and self._member(owner, written[-1])
        root, name = modules.crate_root(self.project, owner.home), f"{written[-1]}!"
        shared = {
            Value(ITEM, home.path, home.prefix + name)
            for home, is_exported in self._macros(name)
            if modules.crate_root(self.project, home.path) == root
            if is_exported or self.project.entry(home.path, f"use:{home.prefix}{written[-1]}")
        }
        return shared.pop() if len(shared) == 1 else None

    def _macros(self, name: str) -> list[tuple[Module, bool]]:
        return [
            (Module(path, prefix), is_exported)
            for path in self.project.declaring(modules.method_key(name))
            for prefix, is_exported in self.project.entry(path, f"macro:{name}")
        ]

    def _macro_in_scope(self, module: Module, name: str) -> Value | None:
        """A macro is seen in its module and below it, and `#[macro_use]` lifts it to the module above."""
        reach: dict[Module, set[Module]] = {}
        for home, _ in self._macros(name):
            for lifted in modules.ancestors(self.project, home):
                reach.setdefault(lifted, set()).add(home)
                above = modules.parent(self.project, lifted)
                if not above or not self.project.entry(above.module.path, f"macro_use:{above.name}"):
                    break
        homes = next((reach[m] for m in modules.ancestors(self.project, module) if m in reach), set())
        return next((Value(ITEM, home.path, home.prefix + name) for home in homes if len(homes) == 1), None)
