"""dependency-cruiser's `dependencyTypes` and `dependencyTypesNot`, as the sorts of target that a rule has."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from kg.model.events import Json
from kg.rules.adopt.conversion import Inconvertible

_SECTIONS = {
    "npm": "dependencies",
    "npm-dev": "devDependencies",
    "npm-optional": "optionalDependencies",
    "npm-peer": "peerDependencies",
}
_UNDECLARED = frozenset({"npm-no-pkg", "npm-unknown", "unknown", "undetermined"})
_ALLOWANCES = {"type-only": "allow_type_only", "dynamic-import": "allow_lazy"}
KEYS = ("dependencyTypes", "dependencyTypesNot")


class Sorts(NamedTuple):
    local: bool
    core: bool  # only where it is asked for by name
    packages: list[str] | None  # None for all
    spared: list[str]  # packages
    allowances: Json


def sorts_of(target: Mapping[str, Any], manifest: Mapping[str, Any]) -> Sorts:
    """`manifest` is the package.json beside the config. A package's sort is as that has it now."""
    wanted, unwanted = (_types(target, key) for key in KEYS)
    known = {"local", "core", *_SECTIONS, *_UNDECLARED}
    if other := sorted((wanted - known) | (unwanted - known - _ALLOWANCES.keys())):
        raise Inconvertible(f"kg has no equal of its dependency type `{other[0]}`")

    def declared(types: set[str]) -> set[str]:
        sections = (manifest.get(_SECTIONS[type_]) for type_ in types & _SECTIONS.keys())
        return {name for section in sections if isinstance(section, dict) for name in section}

    spared, every = declared(unwanted), declared(set(_SECTIONS))
    if wanted & _UNDECLARED and not unwanted & _UNDECLARED:
        packages, spared = None, spared | (every - declared(wanted))
    elif wanted or unwanted & _UNDECLARED:
        packages, spared = sorted((declared(wanted) if wanted else every) - spared), set()
    else:
        packages = None
    return Sorts(
        ("local" in wanted or not wanted) and "local" not in unwanted,
        "core" in wanted - unwanted,
        packages,
        sorted(spared),
        {_ALLOWANCES[type_]: True for type_ in sorted(unwanted & _ALLOWANCES.keys())},
    )


def _types(target: Mapping[str, Any], key: str) -> set[str]:
    types = target.get(key, [])
    if not isinstance(types, list):
        raise Inconvertible(f"`{key}` must be a list")
    return set(map(str, types))
