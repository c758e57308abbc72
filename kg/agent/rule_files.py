"""Noticing that `kg.toml`'s rules or the baseline have changed, so that the person can be told."""

import os
from typing import Any

from kg.checkout import text
from kg.checkout.config import parse_config
from kg.checkout.git import BASELINE_FILE, CONFIG_FILE, run_git
from kg.model import limits, names
from kg.model.errors import Refused
from kg.model.words import quoted, some_of

Snapshot = dict[str, Any]
_MOST_NAMES = 5


def as_on_disk(root: str, earlier: Snapshot | None = None) -> Snapshot:
    def content(name: str) -> bytes:
        path = os.path.join(root, name)
        try:
            return text.read_bytes(path, limits.EVENT_BYTES) if os.path.isfile(path) else b""
        except text.Unreadable:
            return b""

    return _snapshot(content(CONFIG_FILE), content(BASELINE_FILE), earlier)


def as_at_head(root: str) -> Snapshot:
    """The rules and the baseline as they are committed.

    For a conversation whose start no hook saw. A file that HEAD lacks counts as unchanged.
    """
    config, baseline = (run_git(root, "cat-file", "blob", f"HEAD:{n}") for n in (CONFIG_FILE, BASELINE_FILE))
    committed, present = _snapshot(config or b"", baseline or b"", None), as_on_disk(root)
    return (present if config is None else committed) | {
        "baseline": (present if baseline is None else committed)["baseline"]
    }


def _snapshot(config: bytes, baseline: bytes, earlier: Snapshot | None) -> Snapshot:
    hashes = {"config": names.text_hash(config), "baseline": names.text_hash(baseline)}
    if earlier and earlier["config"] == hashes["config"]:
        return earlier | hashes
    try:
        settings = parse_config(text.decode(config))
    except Refused:  # the rules that were last read stay in force
        return (earlier or {"rules": {}, "scan": _digest({})}) | hashes
    tables = [table for table in settings.get("rule", []) if isinstance(table, dict)]
    rules = {str(table.get("name")): _digest(table) for table in tables}
    return hashes | {"rules": rules, "scan": _digest(settings.get("scan", {}))}


def _digest(table: dict[str, Any]) -> str:
    return names.digest(repr(sorted(table.items())))


def differences(before: Snapshot, now: Snapshot) -> list[str]:
    old, new = before["rules"], now["rules"]
    groups = {
        "removed": [name for name in old if name not in new],
        "changed": [name for name in old if new.get(name, old[name]) != old[name]],
        "added": [name for name in new if name not in old],
    }
    said = [f"{verb} {_listed(found)}" for verb, found in groups.items() if found]
    if before["scan"] != now["scan"]:
        said.append("changed [scan]")
    lines = [f"kg: the rules in {CONFIG_FILE} are not as they were: {'; '.join(said)}."] if said else []
    if before["baseline"] != now["baseline"]:
        lines.append(f"kg: {BASELINE_FILE} has changed. `kg check` lets pass the violations that it lists.")
    return lines


def _listed(found: list[str]) -> str:
    return some_of((quoted(name, 60) for name in found), _MOST_NAMES)
