"""How names are found in Rust: paths through items, uses, globs and crates, and methods through `impl`s."""

from collections.abc import Mapping

from kg.scan.languages.inference.evaluator import Evaluator
from kg.scan.languages.inference.values import (
    BUILT_IN,
    LIBRARY,
    Declared,
    Foreign,
    Module,
    Outside,
    Value,
    Values,
)
from kg.scan.languages.rust import library, modules
from kg.scan.languages.rust.paths import FIELD, MACROS, TYPES, Path
from kg.scan.manifests import cargo
from kg.scan.manifests.workspaces import nearest

# A name that exists, and so hides any other, but whose value is not known.
_OPAQUE = Foreign("")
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


class Names(Evaluator):
    ecosystem = "rust"

    def library(self) -> Mapping[str, object]:
        return library.outline()

    def look_up(self, path: str, op: str, text: str) -> Value | None:
        namespace, prefix, written = Path.from_text(text)
        if path == LIBRARY:
            return Declared(LIBRARY, written[-1])
        if namespace == MACROS:
            return self._macro(Module(path, prefix), written)
        return self._path(Module(path, prefix), written, namespace)

    def module_member(self, module: Module, name: str) -> Value | None:
        return None  # a module's items are named by paths

    def last_module(self, path: str, text: str) -> Value | None:
        """The last local module that a path names, or else what it starts with."""
        self.steps = 0
        _, prefix, written = Path.from_text(text)
        value, rest = self._start(Module(path, prefix), written, TYPES, is_use=True)
        for segment in rest:
            inner = self._segment(value, segment, TYPES) if isinstance(value, Module) else None
            if not isinstance(inner, Module):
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
        root = modules.crate_root(self.project, module.home)
        if first == "crate":
            return root, rest
        if first in ("self", "super"):
            return module, written
        if not first and rest:
            return self._crate(module, rest[0]) or self._in_module(root, rest[0], TYPES), rest[1:]
        namespace = TYPES if rest else namespace
        found = self._in_module(module, first, namespace) or (
            self._crate(module, first) if namespace == TYPES else None
        )
        if found is None and is_use and self._is_2015(module):  # there, a `use` starts at the crate's root
            found = self._in_module(root, first, namespace)
        return found or (Declared(LIBRARY, first) if first in _PRELUDE else None), rest

    def _is_2015(self, module: Module) -> bool:
        manifest = nearest(self.project, module.home, cargo.MANIFEST)
        return bool(manifest and self.project.entry(manifest, "is_2015"))

    def _crate(self, module: Module, name: str) -> Value | None:
        root = modules.crate_root(self.project, module.home)
        [name] = self.project.entry(root.home, f"extern:{name}") or [name]
        if name == "self":
            return root
        crate = cargo.crates(self.project, root.home).get(name)
        if crate is None:
            return Outside("", name) if name in _STANDARD_CRATES else None
        if crate.package.startswith(_STANDARD_STAND_IN):
            return Outside("", crate.package.removeprefix(_STANDARD_STAND_IN))
        if crate.package:
            return Outside(crate.package, name)
        entry = cargo.library_root(self.project, crate.manifest)
        return Module(entry) if entry else None

    def _segment(self, owner: Value, name: str, namespace: str) -> Value | None:
        if not isinstance(owner, Module):
            return self.member(owner, name)
        if name == "super":
            above = modules.parent(self.project, owner)
            return above.module if above else None
        return owner if name == "self" else self._in_module(owner, name, namespace)

    def _in_module(self, module: Module, name: str, namespace: str, private: bool = True) -> Value | None:
        def find() -> Value | None:
            return self._named(module, name, namespace, private) or self._globbed(
                module, name, namespace, private
            )

        return self.project.memo(("rust name", module, name, namespace, private), find, None)

    def _named(self, module: Module, name: str, namespace: str, private: bool) -> Value | None:
        qualified = module.name + name
        form, public = self.project.entry(module.home, f"{namespace}:{qualified}") or ("", False)
        if form and (public or private):
            if form == "module":
                files = modules.files_of(self.project, module.home, qualified)
                return Module(next(iter(files))) if files else _OPAQUE
            if form == "inline":
                return Module(module.home, f"{qualified}.")
            return Declared(module.home, qualified)
        for path, public in self.project.entry(module.home, f"use:{qualified}") or ():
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
            if isinstance(source, Module) and (public or private):
                is_above = private and source in modules.ancestors(self.project, module)
                found = self._in_module(source, name, namespace, is_above)
            elif isinstance(source, Declared) and self.outlined(source.home, f"variant:{source.name}.{name}"):
                found = self.member(source, name)
            if found:
                return found
        return None

    def _globs(self, module: Module) -> list[tuple[Value, bool]]:
        listed = self.project.entry(module.home, f"use:{module.name}*") or ()
        sources = [
            (self._path(module, path.split("::"), TYPES, is_use=True), public) for path, public in listed
        ]
        return [(source, public) for source, public in sources if source]

    def outside_member(self, owner: Outside, name: str) -> Value | None:
        if name.startswith(FIELD):
            return Foreign(owner.name)
        described = f"{owner.name.partition('.')[0]}_{name}" if owner.package else name
        if name[:1].isupper() and owner.like is None and self.form(LIBRARY, described):
            return Outside(owner.package, f"{owner.name}.{name}", like=Declared(LIBRARY, described))
        return super().outside_member(owner, name)

    def own_member(self, home: str, owner: str, name: str) -> Value | None:
        """A field or a variant, or else what any `impl` gives the type. Its own outranks a trait's."""
        if home == LIBRARY or name.startswith(FIELD) or self.outlined(home, f"variant:{owner}.{name}"):
            return super().own_member(home, owner, name)

        def find() -> Value | None:
            short = f"{owner.rpartition('.')[2]}.{name}"
            members = [
                (is_inherent, Declared(path, qualified))
                for path in self.project.declaring(modules.method_key(short))
                for qualified, own, is_inherent in self.project.entry(path, f"self:{short}")
                if own and self.look_up(path, "", own) == Declared(home, owner)
            ]
            best = {member for is_inherent, member in members if is_inherent} or {
                member for _, member in members
            }
            return best.pop() if len(best) == 1 else None

        return self.project.memo(("rust member", home, owner, name), find, None)

    def declared_bases(self, home: str, name: str) -> Values:
        """A trait's supertraits; a type's traits, what it derefs to and what it iterates over."""

        def implemented() -> Values:
            short = name.rpartition(".")[2]
            found: list[Value | None] = []
            for path in self.project.declaring(modules.method_key(short)):
                for own in self.project.entry(path, f"impls:{short}"):
                    if self.look_up(path, "", own) == Declared(home, name):
                        found += self.entry(path, f"gains:{own}")
            return tuple(base for base in found if not isinstance(base, Outside))

        inherited = super().declared_bases(home, name)
        gained: Values = self.project.memo(("rust bases", home, name), implemented, ()) if home else ()
        return inherited + gained

    def _macro(self, module: Module, written: list[str]) -> Value | None:
        if len(written) == 1:
            if found := self._macro_in_scope(module, f"{written[0]}!"):
                return found
            if imported := self.project.entry(module.home, f"use:{module.name}{written[0]}"):
                written = imported[0][0].split("::")
            elif written[0] in _STANDARD_MACROS:
                return BUILT_IN
        owner = self._path(module, written[:-1] or ["self"], TYPES, is_use=True)
        if not isinstance(owner, Module):
            return self.member(owner, written[-1])
        root, name = modules.crate_root(self.project, owner.home), f"{written[-1]}!"
        shared = {
            Declared(holder.home, holder.name + name)
            for holder, is_exported in self._macros(name)
            if modules.crate_root(self.project, holder.home) == root
            if is_exported or self.project.entry(holder.home, f"use:{holder.name}{written[-1]}")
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
                if not above or not self.project.entry(above.module.home, f"macro_use:{above.name}"):
                    break
        homes = next((reach[m] for m in modules.ancestors(self.project, module) if m in reach), set())
        return next((Declared(holder.home, holder.name + name) for holder in homes if len(homes) == 1), None)
