"""A Ruby file's edges: requires by load path, constants by lexical scope and ancestry."""

import posixpath
import re
from collections.abc import Sequence

from kg.model import names
from kg.model.names import Ref
from kg.model.vocabulary import IMPORTS_STANDARD
from kg.scan.frameworks import wiring
from kg.scan.frameworks.table import Construct, table_for
from kg.scan.frameworks.wiring import Argument, Usage
from kg.scan.languages.ruby.constants import IN_TESTS, TEST_FOLDERS, Constants, Side
from kg.scan.languages.ruby.gems import CORE_CONSTANTS, declared_gem, is_standard
from kg.scan.languages.ruby.macros import Macro, camelized, singular
from kg.scan.languages.ruby.paths import OWN_FOLDER
from kg.scan.languages.ruby.references import References, Use, Value
from kg.scan.manifests.declared import beside, squashed
from kg.scan.project import Project, folders_above
from kg.scan.reader import Edges, Possible, Sighting, Unresolved

_DEEPEST_RESULT = 4
_RUNS_CODE = frozenset({"eval", "exec", "system", "spawn"})


def link(path: str, references: References, project: Project) -> Edges:
    linker, (stored_nestings, uses, macros) = _Linker(path, project), references
    nestings = [tuple(nesting) for nesting in stored_nestings]
    uses = [Use(*stored) for stored in uses]
    stronger = {
        (use.line, use.written) for use in uses if use.kind == "base" or (use.method == "new" and not use.via)
    }
    for use in uses:
        subject, nesting = names.symbol_or_file(path, use.symbol), nestings[use.nesting]
        match use.kind:
            case "constant":
                yield from linker.on_constant(use.line, nesting, use.written)
                if (use.line, use.written) not in stronger:
                    yield from linker.on_mention(subject, use.line, nesting, use.written)
            case "base":
                yield from linker.on_base(subject, use.line, nesting, use.written)
            case "send":
                yield from linker.on_send(subject, nesting, use)
            case "own" | "field":
                yield from linker.on_own(subject, nesting, use)
            case "super":
                yield from linker.on_super(subject, nesting, use)
            case "require":
                yield from linker.on_require(use.line, use.written)
    for macro in (Macro(*stored) for stored in macros):
        yield from linker.on_macro(macro, nestings[macro.nesting])


class _Linker:
    def __init__(self, path: str, project: Project) -> None:
        self._path = path
        self._file = names.file(path)
        self._project = project
        self._constants = Constants(project, bool(IN_TESTS.search(path)))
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

    def on_mention(self, subject: Ref, line: int, nesting: tuple[str, ...], written: str) -> Edges:
        name, home = self._locate(written, nesting)
        if name and home and self._project.entry(home, f"constant {name}"):
            yield Sighting(subject, "mentions", names.symbol(home, name.replace("::", ".")), line)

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
        is_outside = (
            use.written
            and not self._locate(use.written, nesting)[0]
            and self._is_outside(use.written, nesting)
        )
        if is_outside and not use.via:
            yield Sighting(subject, "uses", names.referent(f"{_dotted(use.written)}.{use.method}"), use.line)
            if gem := self._gem(use.written, nesting):
                yield Sighting(subject, "uses", gem, use.line)
            return
        receiver = self._receiver(Value(use.written, use.side, tuple(use.via)), nesting)
        if receiver and (receiver[1], use.method) == (".", "new"):
            target = self._symbol(*self._locate(f"::{receiver[0]}", ()))
        else:
            target = self._constants.method([receiver], use.method, self._path)
        if receiver and receiver[1] == "." and not target:  # a job or a mailer runs on an instance
            given = [
                Argument("class", [f"::{receiver[0]}"]),
                Argument("method", [f"::{receiver[0]}#{use.method}"]),
            ]
            usage = Usage("call", f"::{receiver[0]}", use.method, subject, use.line, given)
            if queued := list(wiring.sightings(table_for("ruby"), usage, lambda text: self._find(text, ()))):
                yield from queued
                return
        is_known = (receiver and use.written and not use.via) or (is_outside and list(use.via) == ["new"])
        yield from self._call(subject, target, use, is_possible=not is_known)

    def _receiver(self, value: Value, nesting: Sequence[str], depth: int = 0) -> Side | None:
        """The class that a value is, or is an instance of."""
        name = self._locate(value.written, tuple(nesting))[0] if value.written else next(iter(nesting), None)
        found = (name, value.side) if name and depth <= _DEEPEST_RESULT else None
        for method in value.via:
            if found is None:
                return None
            result = self._constants.result(found, method, self._path)
            gives = {row.gives for row in table_for("ruby").rows("call", f"::{found[0]}", method)}
            if result:  # a method that gives `self` or `new` does so in each subclass
                given, its_nesting = Value(*result[0]), result[1]
                found = self._receiver(given, its_nesting if given.written else [found[0]], depth + 1)
            elif found[1] == "." and not self._constants.method([found], method, self._path):
                found = (found[0], "#") if "instance" in gives else found if "same" in gives else None
            else:
                found = (found[0], ".") if method == "class" else None
        return found

    def on_own(self, subject: Ref, nesting: tuple[str, ...], use: Use) -> Edges:
        target, side, method = None, use.side, use.method
        if nesting and (side, method) == (".", "new"):
            target = self._symbol(*self._locate(f"::{nesting[0]}", ()))
        elif nesting and side != "?":
            target = self._constants.method([(nesting[0], side)], method, self._path)
        if not target and side != "?" and (symbol := self._project.entry(self._path, f"method #{method}")):
            target = names.symbol(self._path, symbol)
        if not target and side != "?" and method in _RUNS_CODE:
            yield Sighting(subject, "uses", names.referent(method), use.line)
        elif target or use.kind != "field":  # a mixin may call what its includer defines
            yield from self._call(subject, target, use, is_possible=True)

    def on_super(self, subject: Ref, nesting: tuple[str, ...], use: Use) -> Edges:
        bases = self._constants.bases((nesting[0], use.side)) if nesting and use.side != "?" else []
        target = self._constants.method(bases, use.method, self._path)
        return self._call(subject, target, use._replace(method="super"), is_possible=False)

    def _call(self, subject: Ref, target: Ref | None, use: Use, is_possible: bool) -> Edges:
        if target:
            path, _, symbol = target.name.rpartition("::")
            is_field = self._project.entry(path, f"field {symbol}")
            yield Sighting(subject, "mentions" if is_field else "calls", target, use.line)
            return
        yield Unresolved("calls", use.method, use.line)
        if is_possible:
            yield Possible(use.method, "calls", use.symbol, use.line)
        if is_possible and use.method.endswith("="):
            yield Possible(use.method.removesuffix("="), "mentions", use.symbol, use.line)

    def on_macro(self, macro: Macro, nesting: tuple[str, ...]) -> Edges:
        subject = names.symbol_or_file(self._path, macro.symbol)
        given = [
            Argument(keyword, texts, [subject] if keyword == "block" else [])
            for keyword, texts, _ in macro.arguments
        ]
        on: Construct = "index" if macro.is_index else "call"
        usage = Usage(on, macro.holder, macro.name, subject, macro.line, given, prefix=macro.prefix)
        for sighting in wiring.sightings(table_for("ruby"), usage, lambda text: self._find(text, nesting)):
            yield sighting
            path, _, symbol = sighting.object.name.rpartition("::")
            if (
                path
                and path != self._path
                and self._project.entry(path, f"constant {symbol.replace('.', '::')}")
            ):
                yield Sighting(self._file, "imports", names.file(path), macro.line)

    def _find(self, text: str, nesting: tuple[str, ...]) -> list[Ref]:
        """What a row names: `#own_method`, `Class#method`, `controller#action`, `a_class` or `*classes`."""
        owner, _, method = text.partition("#")
        if owner.startswith("*"):
            owner = singular(owner[1:]) if owner[1:2].islower() else owner[1:]
        elif method and owner[:1].islower():
            owner = f"/{owner}_controller"
        name, home = self._locate(camelized(owner), nesting) if owner else (next(iter(nesting), None), None)
        found = (
            self._constants.method([(name, "#")], method, self._path)
            if name and method
            else self._symbol(name, home)
        )
        return [found] if found else []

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
            roots = ("lib", *(name for name in TEST_FOLDERS if f"/{name}/" in f"/{self._path}"))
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
            if root != other and not IN_TESTS.search(f"{root}/"):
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
