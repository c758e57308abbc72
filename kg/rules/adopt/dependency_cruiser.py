"""dependency-cruiser's `forbidden` rules on paths and cycles, from JSON."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from kg.checkout.text import Unreadable
from kg.model.events import Json
from kg.model.node_modules import NODE_MODULES
from kg.model.patterns import Patterns
from kg.rules.adopt import dependency_types
from kg.rules.adopt.conversion import Conversion, Inconvertible, Remark
from kg.rules.adopt.regex_globs import globs_for

_SEVERITIES = {"error": "violation", "warn": "warning", "info": "info"}
_PATHS = {"path", "pathNot"}
_OTHER_SECTIONS = {
    "allowed": "kg converts `forbidden` rules; a `value_set` rule can say what is allowed",
    "required": "kg converts `forbidden` rules",
    "extends": "kg does not follow it; adopt that file too",
}
_PACKAGE = re.compile(r"(?:\./|\*\*|\*/\*\*/)?node_modules(?:\*+|/(.*?)/?)")
_EVERY_PACKAGE = "pkg:npm/**"
_FOLDER_GROUP = re.compile(r"\(\[\^\\?/\][*+]\)")  # ([^/]+)


class _Setting(NamedTuple):
    folder: str
    files: Sequence[str]
    allow_type_only: bool
    sees_packages: bool
    manifest: Mapping[str, Any]
    notes: list[Remark]


def convert(config: Any, folder: str, files: Sequence[str], manifest: Mapping[str, Any]) -> Conversion:
    """`folder` holds the config and the package.json `manifest`, and its paths start there."""
    if not isinstance(config, dict) or config.keys().isdisjoint(["forbidden", *_OTHER_SECTIONS]):
        raise Unreadable("it is no config of dependency-cruiser: it has no `forbidden` list")
    rules, options = config.get("forbidden", []), config.get("options", {})
    if not isinstance(rules, list) or not isinstance(options, dict):
        raise Unreadable("`forbidden` must be a list, and `options` an object")
    conversion = Conversion()
    sees_packages = not options.get("includeOnly") and "node_modules" not in str(options.get("exclude"))
    conversion.drops_type_uses = not options.get("tsPreCompilationDeps")
    setting = _Setting(folder, files, conversion.drops_type_uses, sees_packages, manifest, conversion.notes)
    for number, rule in enumerate(rules, 1):
        name = str((isinstance(rule, dict) and rule.get("name")) or f"forbidden {number}")
        name = " ".join(name.split())[:160]
        conversion.add(name, partial(_tables_of_each_folder, name, rule, setting))
    for section, reason in _OTHER_SECTIONS.items():
        entries = config.get(section)
        named = (
            [e["name"] for e in entries if isinstance(e, dict) and "name" in e]
            if isinstance(entries, list)
            else []
        )
        if entries:
            conversion.not_converted += [Remark(str(name), reason) for name in named or [section]]
    for key in ("exclude", "includeOnly"):
        if options.get(key):
            conversion.notes.append(
                Remark(f"options.{key}", "it was left out; narrow `from` where it matters")
            )
    return conversion


def _globs(side: Mapping[str, Any], key: str) -> list[str]:
    regexes = side.get(key, [])
    regexes = regexes if isinstance(regexes, list) else [regexes]
    if not all(isinstance(regex, str) for regex in regexes):
        raise Inconvertible(f"`{key}` must be a regex or a list of them")
    if any(re.search(r"\$\d", regex) for regex in regexes):
        raise Inconvertible("it refers to a group of `from` other than one folder's name, `([^/]+)`")
    return [glob for regex in regexes for glob in globs_for(regex)]


def _files(included: list[str], excluded: list[str], folder: str) -> list[str]:
    def placed(glob: str) -> str:
        return f"{folder}/{glob.removeprefix('./')}" if folder else glob

    everything = [f"{folder}/"] if folder else []
    return [*(list(map(placed, included)) or everything), *(f"!{placed(glob)}" for glob in excluded)]


def _packages(globs: list[str]) -> list[str]:
    found = (match[1] or "" for glob in globs if (match := _PACKAGE.fullmatch(glob)))
    return [f"pkg:npm/{name}" if name.strip("*") else _EVERY_PACKAGE for name in found]


def _tables_of_each_folder(name: str, rule: Any, setting: _Setting) -> Iterator[Json]:
    """Where `$1` stands for a folder that `from` matched, each such folder gets a rule."""
    if not isinstance(rule, dict) or not all(isinstance(rule.get(side), dict) for side in ("from", "to")):
        raise Inconvertible("it needs a `from` and a `to`")
    regex = rule["from"].get("path")
    if "$1" not in str(rule["to"]) or not isinstance(regex, str) or not (parts := _around_a_folder(regex)):
        yield from _tables(name, rule, setting)
        return
    if not (folders := _folders_after(parts[0], setting)):
        raise Inconvertible(f"no folder matches `{regex}`")
    setting.notes.append(
        Remark(name, "`$1` became the folders that it matches now, so add later ones to kg.toml")
    )
    for folder in folders:
        text = re.escape(folder)
        target = {key: _filled_in(value, text) for key, value in rule["to"].items()}
        one = rule | {"from": rule["from"] | {"path": text.join(parts)}, "to": target}
        yield from _tables(f"{name} ({folder})", one, setting)


def _around_a_folder(regex: str) -> list[str]:
    """What stands before and after the first group, if that is the name of a folder at a fixed depth."""
    parts = _FOLDER_GROUP.split(regex, 1)
    is_fixed = re.fullmatch(r"\^(?:[\w@.\\-]+/)*", parts[0])
    return parts if is_fixed and len(parts) == 2 and parts[1].startswith(("/", "\\/")) else []


def _folders_after(regex: str, setting: _Setting) -> list[str]:
    start = f"{setting.folder}/".lstrip("/") + regex[1:].replace("\\", "")
    below = (path.removeprefix(start).partition("/") for path in setting.files if path.startswith(start))
    return sorted({folder for folder, slash, _ in below if slash})


def _filled_in(value: Any, text: str) -> Any:
    if isinstance(value, list):
        return [item.replace("$1", text) if isinstance(item, str) else item for item in value]
    return value.replace("$1", text) if isinstance(value, str) else value


def _tables(name: str, rule: Mapping[str, Any], setting: _Setting) -> Iterator[Json]:
    source, target = rule["from"], dict(rule["to"])
    sorts = dependency_types.sorts_of(target, setting.manifest)
    is_cycle, is_reach = (target.get(key) is True and target.pop(key) for key in ("circular", "reachable"))
    has_scope = rule.get("scope", "module") != "module"
    other = sorted(({*source} | {*target} - {*dependency_types.KEYS}) - _PATHS)
    if other := other or (["scope"] if has_scope else []):
        raise Inconvertible(f"kg has no equal of its `{other[0]}`")
    if (severity := str(rule.get("severity", "warn"))) not in _SEVERITIES:
        raise Inconvertible(f"its severity is `{severity}`")
    scope = _files(_globs(source, "path"), _globs(source, "pathNot"), setting.folder)
    rest: Json = {"allow_type_only": setting.allow_type_only or None, **sorts.allowances}
    rest |= {"severity": _SEVERITIES[severity], "message": " ".join(str(rule.get("comment") or "").split())}
    if is_cycle:
        if _PATHS.intersection(target) or not sorts.local:
            raise Inconvertible("kg has no equal of a cycle through certain paths")
        yield {"name": name, "kind": "acyclic", "from": scope} | rest
        return
    found = _forbidden(_globs(target, "path"), _globs(target, "pathNot"), sorts, setting)
    if not found:
        raise Inconvertible("nothing in this repository is of the sort that it forbids")
    if sorts.packages or sorts.spared:
        said = "it names the packages that package.json has now, so keep kg.toml in step with that"
        setting.notes.append(Remark(name, said))
    for number, (sort, patterns) in enumerate(found.items()):
        table: Json = {"name": f"{name} ({sort})" if number else name, "kind": "forbids"}
        if sort == "packages":  # a manifest declares packages, and imports none
            table |= {"predicate": "depends_on", "from": [*scope, "!**/package.json"]}
        else:
            table |= {"predicate": "imports", "from": scope}
        yield table | {"patterns": patterns, "transitive": is_reach or None} | rest


def _forbidden(
    included: list[str], excluded: list[str], sorts: dependency_types.Sorts, setting: _Setting
) -> dict[str, list[str]]:
    """The patterns for each sort of target that has any."""
    found = {}
    local = [glob for glob in included if not _PACKAGE.fullmatch(glob)]
    spared = [glob for glob in excluded if not _PACKAGE.fullmatch(glob)]
    if sorts.local and (local or not included):
        found["files"] = _files(local, spared, setting.folder) or ["**"]
    packages = _packages(included) if included else [_EVERY_PACKAGE] if setting.sees_packages else []
    left_out = [f"!{other}" for other in (*_packages(excluded), *map(_purl, sorts.spared))]
    if sorts.packages is not None:
        covers = Patterns(packages + left_out, lambda path: False).covers
        found["packages"] = list(filter(covers, map(_purl, sorts.packages))) if packages else []
    elif packages and f"!{_EVERY_PACKAGE}" not in left_out:
        found["packages"] = packages + left_out
    if sorts.core and (local or not included):
        covers = Patterns([*local, *(f"!{glob}" for glob in spared)], lambda path: False).covers
        found["core"] = [f"node:{module}" for module in sorted(NODE_MODULES) if covers(module)]
    return {sort: patterns for sort, patterns in found.items() if patterns}


def _purl(package: str) -> str:
    return f"pkg:npm/{package}"
