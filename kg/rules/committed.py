"""`kg.toml` as HEAD has it. Starting git for each edit is slow, so the answer is kept until HEAD moves."""

import os
from contextlib import suppress
from typing import Any

from kg.checkout.config import parse_config
from kg.checkout.git import CONFIG_FILE, run_git
from kg.checkout.text import Unreadable, decode
from kg.model.errors import Refused
from kg.rules import memo
from kg.store.workspace import Workspace


def committed_text(root: str, name: str) -> str:
    try:
        return decode(run_git(root, "cat-file", "blob", f"HEAD:{name}") or b"")
    except Unreadable:
        return ""


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as stream:
            return stream.read(4096).strip()
    except (OSError, ValueError):
        return ""


def _head_stamp(root: str) -> str:
    """Text that changes whenever HEAD's commit does, or "" if only git can tell."""
    git = os.path.join(root, ".git")
    if os.path.isfile(git):  # a linked worktree, or a submodule
        git = os.path.join(root, _read(git).removeprefix("gitdir:").strip())
    common, head = os.path.join(git, _read(os.path.join(git, "commondir"))), _read(os.path.join(git, "HEAD"))
    if head.startswith("ref:"):
        branch = head.removeprefix("ref:").strip()
        head = _read(os.path.join(common, branch))
        if not head and not os.path.exists(os.path.join(common, "reftable")):
            try:
                packed = os.stat(os.path.join(common, "packed-refs"))
            except OSError:
                return f"{branch} has no commit"
            return f"{branch} {packed.st_ino} {packed.st_size} {packed.st_ctime_ns}"
    return head if head.isalnum() else ""


def remembered_config(workspace: Workspace, source: str) -> dict[str, Any]:
    """`parse_config`, kept until the text changes: a TOML parser takes longer to load than to run."""
    config = memo.recall(workspace.folder, "config", source) if source else {}
    if not isinstance(config, dict):
        config = parse_config(source)
        with suppress(TypeError):  # JSON has no dates
            memo.keep(workspace.folder, "config", config, source)
    return config


def committed_config(workspace: Workspace, working_text: str, working: dict[str, Any]) -> dict[str, Any]:
    """Empty if there is none, or it cannot be read. `working` is `working_text`, already parsed."""
    if not os.path.exists(workspace.path_of(".git")):
        return {}
    stamp = _head_stamp(workspace.root)
    source = memo.recall(workspace.folder, "committed", stamp) if stamp else None
    if not isinstance(source, str):
        source = committed_text(workspace.root, CONFIG_FILE)
        if stamp and stamp == _head_stamp(workspace.root):
            memo.keep(workspace.folder, "committed", source, stamp)
    try:
        return working if source == working_text else parse_config(source)
    except Refused:
        return {}
