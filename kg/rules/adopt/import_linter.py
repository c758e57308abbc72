"""import-linter's built-in types of contract, from INI or TOML."""

import configparser
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from kg.checkout.formats import load_toml
from kg.checkout.text import Unreadable
from kg.model.events import Json
from kg.model.words import one_line
from kg.rules.adopt.conversion import Conversion, Inconvertible, Remark
from kg.rules.adopt.python_modules import Modules, contains

Options = Mapping[str, Any]
Table = Json

_SECTION = "importlinter"
_IGNORING = ("ignore_imports", "ignored_imports", "allowed_imports")
_COMMON_KEYS = {"id", "name", "type", "broken_contract_guidance", *_IGNORING} | {
    f"unmatched_{key}_alerting" for key in _IGNORING
}
_KEYS = {
    "forbidden": {"source_modules", "forbidden_modules", "allow_indirect_imports", "as_packages"},
    "layers": {"layers", "containers", "exhaustive", "exhaustive_ignores"},
    "independence": {"modules"},
    "acyclic_siblings": {"ancestors", "depth", "skip_descendants"},
}
_DEFAULT_DEPTH = 10


def _from_ini(source: str) -> tuple[Options, list[Options]]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(source, "the file")
    except configparser.Error as error:
        raise Unreadable(f"not valid INI: {' '.join(error.message.split())}") from None
    named = [section for section in parser.sections() if section.startswith(f"{_SECTION}:")]
    contracts: list[Options] = [{"id": section.rpartition(":")[2], **parser[section]} for section in named]
    return dict(parser[_SECTION]) if _SECTION in parser else {}, contracts


def _from_toml(source: str) -> tuple[Options, list[Options]]:
    document = load_toml(source)
    tools = document.get("tool")
    session = tools.get(_SECTION, document) if isinstance(tools, dict) else document
    contracts = session.get("contracts", []) if isinstance(session, dict) else None
    if not isinstance(contracts, list) or not all(isinstance(contract, dict) for contract in contracts):
        raise Unreadable("`contracts` must be [[tool.importlinter.contracts]] tables")
    return session, contracts


def _items(options: Options, *keys: str) -> list[str]:
    values = [options[key] for key in keys if key in options]
    lines = (
        line for value in values for line in (value if isinstance(value, list) else str(value).split("\n"))
    )
    return [text for line in lines if (text := str(line).strip())]


def _is_on(options: Options, key: str, default: bool = False) -> bool:
    return str(options.get(key, default)).strip().lower() == "true"


def convert(
    source: str, is_toml: bool, folder: str, files: Sequence[str], distribution: Callable[[str], str]
) -> Conversion:
    session, contracts = (_from_toml if is_toml else _from_ini)(source)
    if not (roots := _items(session, "root_package", "root_packages")):
        raise Unreadable(
            "it is no config of import-linter (it has no `root_package`) or of dependency-cruiser"
        )
    conversion, modules = Conversion(), Modules(roots, folder, files, distribution)
    for number, options in enumerate(contracts, 1):
        name = " ".join(str(options.get("name") or options.get("id") or f"contract {number}").split())
        name = one_line(name)[:160]
        contract = _Contract(name, options, modules, conversion)
        conversion.add(name, partial(contract.tables, _is_on(session, "exclude_type_checking_imports")))
    return conversion


class _Contract:
    def __init__(self, name: str, options: Options, modules: Modules, conversion: Conversion) -> None:
        self.name, self.options, self.modules, self.conversion = name, options, modules, conversion

    def tables(self, allow_type_only: bool) -> Iterator[Table]:
        type_ = str(self.options.get("type", "")).strip()
        if type_ not in _KEYS:
            raise Inconvertible(f"its type is `{type_}`, and kg converts {', '.join(_KEYS)}")
        if unknown := sorted(set(self.options) - _KEYS[type_] - _COMMON_KEYS):
            raise Inconvertible(f"a `{type_}` contract has no option `{unknown[0]}` that kg knows")
        make = {
            "forbidden": self._forbidden,
            "layers": self._layers,
            "independence": self._independence,
            "acyclic_siblings": self._acyclic_siblings,
        }[type_]
        if not (tables := list(make())):
            raise Inconvertible("it sets no two modules of this repository against each other")
        for table in tables:
            if table["kind"] != "text":
                table["ignore"] = self._ignored(table.get("predicate", "imports"))
                table["allow_type_only"] = allow_type_only or None
                table["message"] = " ".join(_items(self.options, "broken_contract_guidance"))
            yield table

    def _required(self, key: str) -> list[str]:
        if not (items := _items(self.options, key)):
            raise Inconvertible(f"it has no `{key}`")
        return items

    def _expanded(self, expressions: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(module for text in expressions for module in self.modules.matching(text)))

    def _note(self, reason: str) -> None:
        self.conversion.notes.append(Remark(self.name, reason))

    def _fixed(self, expressions: Sequence[str]) -> list[str]:
        if wild := [text for text in expressions if "*" in text]:
            self._note(f"`{wild[0]}` became the modules that it matches now, so add later ones to kg.toml")
        return self._expanded(expressions)

    def _ignored(self, predicate: str) -> list[str]:
        entries = []
        for entry in _items(self.options, *_IGNORING):
            importer, arrow, imported = (part.strip() for part in entry.partition("->"))
            if not (importer and arrow and imported):
                raise Inconvertible(f"`{entry}` is not of the form `importer -> imported`")
            if self.modules.is_local(imported):
                objects = self._ignored_files(imported)
            else:
                objects = [self.modules.outside(imported)] if predicate == "depends_on" else []
            entries += [f"{left} -> {right}" for left in self._ignored_files(importer) for right in objects]
        return list(dict.fromkeys(entries))

    def _ignored_files(self, expression: str) -> list[str]:
        if "*" in expression or self.modules.exists(expression):
            return self.modules.globs(expression, whole=False)
        self._note(f"an ignored import names `{expression}`, which does not exist, and was left out")
        return []

    def _forbidden(self) -> Iterator[Table]:
        sources, forbidden = self._required("source_modules"), self._required("forbidden_modules")
        whole, modules = _is_on(self.options, "as_packages", True), self.modules
        local = list(filter(modules.is_local, forbidden))
        rule = {"name": self.name, "kind": "forbids", "predicate": "imports"}
        reach = {"transitive": not _is_on(self.options, "allow_indirect_imports") or None}
        subjects, objects = self._expanded(sources), self._expanded(local)
        overlap = any(
            a == b or (whole and (contains(a, b) or contains(b, a))) for a in subjects for b in objects
        )
        scope = {"from": modules.patterns(sources, whole=whole)}
        if overlap:
            yield from (
                rule | table | reach for table in self._pair_by_pair(self._fixed(sources), objects, whole)
            )
        elif local:
            yield rule | scope | {"patterns": modules.patterns(local, whole=whole)} | reach
        if outside := [modules.outside(text) for text in forbidden if text not in local]:
            name = f"{self.name} (packages)" if local else self.name
            yield rule | {"name": name, "predicate": "depends_on"} | scope | {"patterns": outside} | reach

    def _pair_by_pair(self, subjects: list[str], objects: list[str], whole: bool) -> Iterator[Table]:
        """Where one module holds another, the inner one is not counted as part of the outer."""
        path = partial(self.modules.path, whole=whole)
        for subject in subjects:
            inner = [
                path(other) for other in objects if whole and other != subject and contains(subject, other)
            ]
            outer = [other for other in objects if whole and other != subject and contains(other, subject)]
            apart = [path(other) for other in objects if other != subject and path(other) not in inner]
            name = self.name if len(subjects) == 1 else f"{self.name} ({subject})"
            if apart:
                yield {
                    "name": name,
                    "from": [path(subject)],
                    "patterns": [*apart, f"!{path(subject)}"] if outer else apart,
                }
            for part in inner:
                yield {"name": name, "from": [path(subject), f"!{part}"], "patterns": [part]}

    def _independence(self) -> Iterator[Table]:
        groups = [self.modules.path(module) for module in self._fixed(self._required("modules"))]
        if len(groups) > 1:
            yield {"name": self.name, "kind": "independent", "groups": groups}

    def _layers(self) -> Iterator[Table]:
        containers = self._fixed(_items(self.options, "containers"))
        if _is_on(self.options, "exhaustive") and not containers:
            raise Inconvertible("`exhaustive` needs `containers`")
        for container in containers or [""]:
            name = f"{self.name} ({container})" if len(containers) > 1 else self.name
            layers = [
                (line, paths) for line in self._required("layers") if (paths := self._layer(line, container))
            ]
            if len(layers) > 1:
                yield {
                    "name": name,
                    "kind": "layers",
                    "layers": [p if len(p) > 1 else p[0] for _, p in layers],
                }
            for line, paths in layers:
                if "|" in line and len(paths) > 1:
                    yield {"name": f"{name} (siblings)", "kind": "independent", "groups": paths}
            if _is_on(self.options, "exhaustive"):
                yield self._exhaustive(name, container)

    def _exhaustive(self, name: str, container: str) -> Table:
        """Any text at all in another child of the container breaks it."""
        folder = self._folder(container)
        tails = re.findall(r"[\w.]+", " ".join(_items(self.options, "layers", "exhaustive_ignores")))
        stems = (f"{folder}/{tail.replace('.', '/')}" for tail in dict.fromkeys(tails))
        return {
            "name": f"{name} (exhaustive)",
            "kind": "text",
            "from": [
                f"{folder}/**/*.py",
                f"!{folder}/__init__.py",
                *(f"!{path}" for stem in stems for path in self.modules.paths_at(stem)),
            ],
            "regex": r"\A\s*\S",
            "message": f"Each module of {container} must be in a layer. Add it to one, and to this rule.",
        }

    def _folder(self, package: str) -> str:
        if not (path := self.modules.path(package)).endswith(".py"):
            return path.removesuffix("/")
        raise Inconvertible(f"`{package}` is no package")

    def _acyclic_siblings(self) -> Iterator[Table]:
        """A rule for each generation. A cycle between cousins is one between their parents too."""
        if not (depth := str(self.options.get("depth", _DEFAULT_DEPTH)).strip()).isdecimal():
            raise Inconvertible("its `depth` is no whole number")
        skipped = self._fixed(_items(self.options, "skip_descendants"))
        for ancestor in self._fixed(self._required("ancestors")):
            if self.modules.path(ancestor).endswith(".py"):
                continue
            deepest = max((one.count(".") for one in self.modules.matching(f"{ancestor}.**")), default=0)
            for level in range(1, min(deepest - ancestor.count("."), int(depth) + 1) + 1):
                glob = self._folder(ancestor) + "/*" * level
                above = [one for one in skipped if one.count(".") < ancestor.count(".") + level]
                left_out = [f"!{self.modules.path(one)}" for one in above if contains(ancestor, one)]
                groups = [[glob, *left_out]] if left_out else [glob]
                yield {"name": f"{self.name} ({ancestor}{'.*' * level})", "kind": "acyclic", "groups": groups}

    def _layer(self, line: str, container: str) -> list[str]:
        """`a | b` are independent, `a : b` may import each other, and `(a)` need not exist."""
        paths: list[str] = []
        for tail in (part.strip() for part in line.split("|" if "|" in line else ":")):
            module = ".".join(filter(None, [container, tail.strip("()")]))
            if self.modules.exists(module) or not tail.startswith("("):
                paths += map(self.modules.path, self.modules.matching(module))
        return paths
