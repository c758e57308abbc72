"""A Ruby file's edges: requires by load path, constants by lexical scope and ancestry."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from kg.model import limits, names
from kg.model.names import Ref
from kg.model.vocabulary import IMPORTS_STANDARD
from kg.scan.languages.ruby.gems import CORE_CONSTANTS, declared_gem, is_standard
from kg.scan.languages.ruby.parsing import OWN_FOLDER, Use
from kg.scan.manifests.declared import beside, squashed
from kg.scan.project import Project, folders_above
from kg.scan.reader import Edges, Sighting, Unresolved

_Side = tuple[str, str]  # a class or module, and "#" for its instances or "." for itself

_TEST_FOLDERS = ("test", "spec", "tests", "features")
_IN_TESTS = re.compile(rf"(?:^|/)(?:{'|'.join(_TEST_FOLDERS)}|examples?|benchmarks?)/")
_RUNS_CODE = frozenset({"eval", "exec", "system", "spawn"})


def link(path: str, references: tuple[list[list[str]], list[Use]], project: Project) -> Edges:
    linker = _Linker(path, project)
    nestings = [tuple(nesting) for nesting in references[0]]
    for use in (Use(*stored) for stored in references[1]):
        subject, nesting = names.symbol_or_file(path, use.symbol), nestings[use.nesting]
        match use.kind:
            case "constant":
                yield from linker.on_constant(use.line, nesting, use.written)
            case "base":
                yield from linker.on_base(subject, use.line, nesting, use.written)
            case "send":
                yield from linker.on_send(subject, nesting, use)
            case "own":
                yield from linker.on_own(subject, use.line, nesting, use.side, use.method)
            case "super":
                yield from linker.on_super(subject, use.line, nesting, use.side, use.method)
            case "require":
                yield from linker.on_require(use.line, use.written)


class _Constants:
    """The repository's constants. Those defined by tests and examples are seen only by tests and examples."""

    def __init__(self, project: Project, in_tests: bool) -> None:
        self._project = project
        self._in_tests = in_tests

    def _files(self, key: str) -> list[str]:
        def visible() -> list[str]:
            files = self._project.declaring(key)
            return [
                f
                for f in files
                if self._in_tests or not _IN_TESTS.search(f.rpartition("lib/")[0] if "lib/" in f else f)
            ]

        return self._project.memo((key, self._in_tests), visible, [])

    def exists(self, name: str) -> bool:
        return name not in CORE_CONSTANTS and bool(self._files(f"ruby:{name}"))

    def home(self, name: str) -> str | None:
        """The file named after a constant, or else the only one that gives it a body."""

        def find() -> str | None:
            openers = [f for f in self._files(f"ruby:{name}") if self._project.entry(f, f"constant {name}")]
            parts = squashed(name).split("::")
            for ending in ("/".join(parts), parts[-1]):
                named = [file for file in openers if squashed(f"/{file}").endswith(f"/{ending}.rb")]
                if len(named) == 1:
                    return named[0]
            bodies = self._files(f"ruby-body:{name}")
            bodies = [file for file in bodies if not _IN_TESTS.search(file)] or bodies
            return bodies[0] if len(bodies) == 1 else None

        return self._project.memo(("ruby home", name, self._in_tests), find, None)

    def resolve(self, written: str, nesting: Sequence[str], inherit: bool = True) -> str | None:
        """The absolute name: lexical scopes first, then the innermost one's ancestors, then the top level."""
        first, *rest = written.split("::")
        if not first:
            first, *rest = rest or [""]
            nesting = ()
        found = next((name for outer in nesting if self.exists(name := f"{outer}::{first}")), None)
        if not found and nesting and inherit:
            found = self._inherited(nesting[0], first)
        found = found or (first if self.exists(first) else None)
        for part in rest:
            if found and inherit:
                found = self._inherited(found, part)
            elif found:
                found = f"{found}::{part}" if self.exists(f"{found}::{part}") else None
        return found

    def _inherited(self, owner: str, part: str) -> str | None:
        sides = self._ancestry([(owner, "#")], stops_at_unknown=False)
        return next((f"{name}::{part}" for name, _ in sides if self.exists(f"{name}::{part}")), None)

    def _ancestry(self, start: list[_Side | None], stops_at_unknown: bool = True) -> Iterator[_Side]:
        """Classes and their bases, depth first. A base of None is unknown: it may hide those after it."""
        pending, seen = start[::-1], set[_Side]()
        while pending and len(seen) < limits.ANCESTORS and (pending[-1] or not stops_at_unknown):
            if (side := pending.pop()) and side not in seen:
                seen.add(side)
                yield side
                pending += self.bases(side)[::-1]

    def bases(self, side: _Side) -> list[_Side | None]:
        """In the order that Ruby looks in them. An outside mixin is taken to hide nothing."""

        def find() -> list[_Side | None]:
            mixins: list[_Side | None] = []
            parents: list[_Side | None] = []
            for file in self._files(f"ruby-body:{side[0]}"):
                for how, written, nesting in self._project.entry(file, f"bases {side[0]}") or ():
                    base = self.resolve(written, nesting, inherit=False)
                    if how == "superclass" and base == side[0]:  # `class Error < Error` means the outer one
                        base = self.resolve(written, nesting[1:], inherit=False)
                    if how == "superclass":
                        parents.append((base, side[1]) if base else None)
                    elif base and (how == "extend") == (side[1] == "."):
                        mixins.insert(0, (base, "#"))
            return mixins + (parents if len(set(parents)) == 1 else [])

        return self._project.memo(("ruby bases", side, self._in_tests), find, [])

    def method(self, start: list[_Side | None], name: str, near: str) -> Ref | None:
        def own(side: _Side) -> list[tuple[str, str]]:
            key = f"method {side[0]}{side[1]}{name}"
            if (symbol := self._project.entry(near, key)) is not None:
                return [(near, symbol)]

            def definers() -> list[tuple[str, str]]:
                entries = [
                    (file, self._project.entry(file, key)) for file in self._files(f"ruby-body:{side[0]}")
                ]
                return [(file, symbol) for file, symbol in entries if symbol is not None]

            return self._project.memo((key, self._in_tests), definers, [])

        found = next(filter(None, map(own, self._ancestry(start))), [])
        return names.symbol(*found[0]) if len(found) == 1 and found[0][1] else None


class _Linker:
    def __init__(self, path: str, project: Project) -> None:
        self._path = path
        self._file = names.file(path)
        self._project = project
        self._constants = _Constants(project, bool(_IN_TESTS.search(path)))
        self._homes: dict[tuple[str, tuple[str, ...]], tuple[str | None, str | None]] = {}

    def _locate(self, written: str, nesting: tuple[str, ...]) -> tuple[str | None, str | None]:
        """A constant's absolute name and its file. Reopening a gem's class does not make it ours."""
        if (written, nesting) not in self._homes:
            name = self._constants.resolve(written, nesting)
            home = self._constants.home(name) if name else None
            if name and self._project.entry(self._path, f"constant {name}") in ("class", "value"):
                home = home if home and _is_named_after(home, name) else self._path
            if name and self._is_reopened(name):
                name = home = None
            self._homes[written, nesting] = name, home
        return self._homes[written, nesting]

    def _is_reopened(self, name: str) -> bool:
        parts = name.split("::")
        gem = declared_gem(parts, self._path, self._project)
        if self._project.declaring(f"gem:{gem}") or not (gem or is_standard("/".join(parts).lower())):
            return False
        # Code of ours in a gem's namespace, such as `Rack::Guard`, has a file named after it.
        for length in range(min(2, len(parts)), len(parts) + 1):
            home = self._constants.home("::".join(parts[:length]))
            if home and _is_named_after(home, parts[length - 1]) and "initializers/" not in home:
                return False
        return True

    def _symbol(self, name: str | None, home: str | None) -> Ref | None:
        if name and home and self._project.entry(home, f"constant {name}") != "value":
            return names.symbol(home, name.replace("::", "."))
        return None

    def _is_outside(self, written: str, nesting: tuple[str, ...]) -> bool:
        first = re.match(r"(?:::)?\w+", written)
        return bool(first and not self._locate(first[0], nesting)[0]) or bool(self._gem(written, nesting))

    def _gem(self, written: str, nesting: tuple[str, ...]) -> Ref | None:
        parts = written.lstrip(":").split("::")
        gem = declared_gem(parts, self._path, self._project)
        if not gem or parts[0] in CORE_CONSTANTS or self._project.declaring(f"gem:{gem}"):
            return None
        # `Mail::Sender` inside `Shop` is not the mail gem's if `Shop::Mail` exists.
        is_shadowed = self._constants.resolve(parts[0], () if written[0] == ":" else nesting) not in (
            None,
            parts[0],
        )
        return None if is_shadowed else names.package("gem", gem)

    def on_constant(self, line: int, nesting: tuple[str, ...], written: str) -> Edges:
        name, home = self._locate(written, nesting)
        if home and home != self._path and name not in nesting:
            yield Sighting(self._file, "imports", names.file(home), line)
        elif not name and (gem := self._gem(written, nesting)):
            yield Sighting(self._file, "depends_on", gem, line)
        elif not home and not self._is_outside(written, nesting):
            yield Unresolved("imports", written, line)

    def on_base(self, subject: Ref, line: int, nesting: tuple[str, ...], written: str) -> Edges:
        target = self._symbol(*self._locate(written, nesting))
        if target == subject:
            nesting = nesting[1:]
            target = self._symbol(*self._locate(written, nesting))
        if target and target != subject:
            yield Sighting(subject, "implements", target, line)
        elif written and self._is_outside(written, nesting):
            yield Sighting(subject, "implements", names.referent(_dotted(written)), line)
        else:
            yield Unresolved("implements", written or "a computed class", line)

    def on_send(self, subject: Ref, nesting: tuple[str, ...], use: Use) -> Edges:
        line, written, side, method = use.line, use.written, use.side, use.method
        name, home = self._locate(written, nesting)
        if not name and side == "." and self._is_outside(written, nesting):
            yield Sighting(subject, "uses", names.referent(f"{_dotted(written)}.{method}"), line)
            if gem := self._gem(written, nesting):
                yield Sighting(subject, "uses", gem, line)
        else:
            target = self._constants.method([(name, side)], method, self._path) if name else None
            is_new = (side, method) == (".", "new")
            yield _call(subject, self._symbol(name, home) if is_new else target, method, line)

    def on_own(self, subject: Ref, line: int, nesting: tuple[str, ...], side: str, method: str) -> Edges:
        target = None
        if nesting and (side, method) == (".", "new"):
            target = self._symbol(*self._locate(f"::{nesting[0]}", ()))
        elif nesting and side != "?":
            target = self._constants.method([(nesting[0], side)], method, self._path)
        if not target and side != "?" and (symbol := self._project.entry(self._path, f"method #{method}")):
            target = names.symbol(self._path, symbol)
        if not target and side != "?" and method in _RUNS_CODE:
            yield Sighting(subject, "uses", names.referent(method), line)
        else:
            yield _call(subject, target, method, line)

    def on_super(self, subject: Ref, line: int, nesting: tuple[str, ...], side: str, method: str) -> Edges:
        bases = self._constants.bases((nesting[0], side)) if nesting and side != "?" else []
        yield _call(subject, self._constants.method(bases, method, self._path), "super", line)

    def on_require(self, line: int, feature: str) -> Edges:
        if not feature:
            yield Unresolved("imports", "a computed path", line)
        elif target := self._required(feature):
            if target != self._path:
                yield Sighting(self._file, "imports", names.file(target), line)
        elif gem := self._required_gem(feature):
            yield Sighting(self._file, "depends_on", names.package("gem", gem), line)
        elif is_standard(feature):
            yield Sighting(self._file, IMPORTS_STANDARD, names.standard(feature), line)
        else:
            yield Unresolved("imports", feature.replace(f"{OWN_FOLDER}/", ""), line)

    def _required(self, feature: str) -> str | None:
        file = feature if feature.endswith((".rb", ".rake")) else f"{feature}.rb"
        paths: list[str | None]
        if feature.startswith(OWN_FOLDER):
            paths = [beside(self._path, f".{file[1:]}")]
        elif feature.startswith("."):  # from the working folder
            paths = [beside("", file), beside(self._path, file)]
        else:
            roots = ("lib", *(name for name in _TEST_FOLDERS if f"/{name}/" in f"/{self._path}"))
            paths = [
                posixpath.join(folder, root, file) for folder in folders_above(self._path) for root in roots
            ]
            paths += self._in_other_gems(file)
        return next((path for path in paths if path and self._project.has_file(path)), None)

    def _in_other_gems(self, file: str) -> list[str]:
        """The file, if just one gem of this repository has it in its `lib`."""
        found = []
        for other in self._project.files_named(posixpath.basename(file)):
            root = other.removesuffix(f"/lib/{file}")
            if root != other and not _IN_TESTS.search(f"{root}/"):
                found += [other for spec in self._project.files_in(root) if spec.endswith(".gemspec")][:1]
        return found if len(found) == 1 else []

    def _required_gem(self, feature: str) -> str | None:
        parts = feature.removesuffix(".rb").split("/")
        if not re.fullmatch(r"\w[\w-]*", parts[0]):
            return None
        if gem := declared_gem(parts, self._path, self._project):
            return None if self._project.declaring(f"gem:{gem}") else gem
        # An undeclared gem, unless this repository might hold it on a load path that is set at run time.
        ending = f"/{'/'.join(parts)}.rb"
        namesakes = [
            file for file in self._project.files_named(f"{parts[-1]}.rb") if f"/{file}".endswith(ending)
        ]
        own_folders = (posixpath.join(folder, "lib", parts[0]) for folder in folders_above(self._path))
        if any(map(self._project.has_folder, own_folders)) or is_standard(feature):
            return None
        return None if any("lib/" not in file for file in namesakes) else parts[0]


def _is_named_after(path: str, constant: str) -> bool:
    return squashed(posixpath.basename(path)) == f"{squashed(constant.rpartition('::')[2])}.rb"


def _dotted(written: str) -> str:
    return written.lstrip(":").replace("::", ".")


def _call(subject: Ref, target: Ref | None, method: str, line: int) -> Sighting | Unresolved:
    return Sighting(subject, "calls", target, line) if target else Unresolved("calls", method, line)
