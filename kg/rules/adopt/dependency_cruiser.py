"""dependency-cruiser's `forbidden` rules on paths and cycles, from JSON."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from kg.checkout.text import Unreadable
from kg.rules.adopt.conversion import Conversion, Inconvertible, Remark
from kg.rules.adopt.regex_globs import globs_for

_SEVERITIES = {"error": "violation", "warn": "warning", "info": "info"}
_PATHS = {"path", "pathNot"}
_OTHER_SECTIONS = {
    "allowed": "kg converts `forbidden` rules; a `value_set` rule can say what is allowed",
    "required": "kg converts `forbidden` rules",
    "extends": "kg does not follow it; adopt that file too",
}
_PACKAGE = re.compile(r"(?:\./|\*\*|\*/\*\*/)?node_modules/(.*?)/?")


def convert(config: Any, folder: str) -> Conversion:
    """`folder` holds the config, and its paths start there."""
    if not isinstance(config, dict) or config.keys().isdisjoint(["forbidden", *_OTHER_SECTIONS]):
        raise Unreadable("it is no config of dependency-cruiser: it has no `forbidden` list")
    rules, options = config.get("forbidden", []), config.get("options", {})
    if not isinstance(rules, list) or not isinstance(options, dict):
        raise Unreadable("`forbidden` must be a list, and `options` an object")
    conversion = Conversion()
    for number, rule in enumerate(rules, 1):
        name = " ".join(str((isinstance(rule, dict) and rule.get("name")) or f"forbidden {number}").split())[
            :160
        ]
        conversion.add(name, partial(_tables, name, rule, folder, not options.get("tsPreCompilationDeps")))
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
        raise Inconvertible("it refers to a group of `from`; an `independent` rule may say the same")
    return [glob for regex in regexes for glob in globs_for(regex)]


def _files(included: list[str], excluded: list[str], folder: str) -> list[str]:
    def placed(glob: str) -> str:
        return f"{folder}/{glob.removeprefix('./')}" if folder else glob

    everything = [f"{folder}/"] if folder else []
    return [*(list(map(placed, included)) or everything), *(f"!{placed(glob)}" for glob in excluded)]


def _packages(globs: list[str]) -> list[str]:
    return [f"pkg:npm/{match[1] or '**'}" for glob in globs if (match := _PACKAGE.fullmatch(glob))]


def _tables(name: str, rule: Any, folder: str, allow_type_only: bool) -> Iterator[dict[str, Any]]:
    if not isinstance(rule, dict) or not all(isinstance(rule.get(side), dict) for side in ("from", "to")):
        raise Inconvertible("it needs a `from` and a `to`")
    source, target = rule["from"], dict(rule["to"])
    if target.get("dependencyTypesNot") == ["type-only"]:
        allow_type_only = bool(target.pop("dependencyTypesNot"))
    is_cycle, is_reach = (target.get(key) is True and target.pop(key) for key in ("circular", "reachable"))
    if other := sorted({*source, *target} - _PATHS) or ["scope"] * (rule.get("scope", "module") != "module"):
        raise Inconvertible(f"kg has no equal of its `{other[0]}`")
    if (severity := str(rule.get("severity", "warn"))) not in _SEVERITIES:
        raise Inconvertible(f"its severity is `{severity}`")
    scope = {"from": _files(_globs(source, "path"), _globs(source, "pathNot"), folder)}
    rest = {
        "allow_type_only": allow_type_only or None,
        "severity": _SEVERITIES[severity],
        "message": " ".join(str(rule.get("comment", "")).split()),
    }
    if is_cycle:
        if target:
            raise Inconvertible("kg has no equal of a cycle through certain paths")
        yield {"name": name, "kind": "acyclic"} | scope | rest
        return
    included, excluded = _globs(target, "path"), _globs(target, "pathNot")
    local = [glob for glob in included if not _PACKAGE.fullmatch(glob)]
    rest = {"transitive": is_reach or None} | rest
    if local or not included:
        patterns = _files(local, [glob for glob in excluded if not _PACKAGE.fullmatch(glob)], folder) or [
            "**"
        ]
        yield (
            {"name": name, "kind": "forbids", "predicate": "imports"} | scope | {"patterns": patterns} | rest
        )
    if packages := _packages(included):
        patterns = packages + [f"!{package}" for package in _packages(excluded)]
        called = f"{name} (packages)" if local else name
        yield (
            {"name": called, "kind": "forbids", "predicate": "depends_on"}
            | scope
            | {"patterns": patterns}
            | rest
        )
