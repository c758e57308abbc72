"""Which checkout an event belongs to, and what a tool's path is called in it."""

import os

from kg.agent.events import Event
from kg.checkout.git import (
    CONFIG_FILE,
    STORE_FOLDER,
    find_root,
    is_checkout,
    is_home,
    main_checkout,
    relative_to,
)
from kg.model import limits, names
from kg.store import layout

_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CURSOR_PROJECT_DIR")


def _is_usable(path: str) -> bool:
    return bool(path) and len(path) <= limits.NAME_CHARS and names.is_storable(path)


def name_in(root: str, cwd: str, path: str) -> str:
    """The name of the file that a path leads to, through any links; "" if the model cannot hold it."""
    full = os.path.join(cwd, path)
    if not (path and _is_usable(full)):
        return ""
    name = relative_to(root, os.path.realpath(full)) or ""
    return "" if "::" in name or name.partition("/")[0] in (".git", STORE_FOLDER) else name


def _has_store(root: str) -> bool:
    return bool(root) and layout.exists(os.path.join(root, STORE_FOLDER))


def _is_modelled(root: str) -> bool:
    return _has_store(root) or _has_store(main_checkout(root))


def _is_project(root: str) -> bool:
    """A global install must not scan a home folder, or whatever folder a conversation starts in."""
    has_sign = is_checkout(root) or os.path.exists(os.path.join(root, CONFIG_FILE))
    return has_sign and not is_home(root)


def root_for(event: Event, *, store_is_named: bool) -> str | None:
    """The checkout of the tool's file, else of the agent's folder, else of the host's project."""
    folders = [event.cwd, *(os.environ.get(variable, "") for variable in _PROJECT_VARIABLES)]
    roots = [find_root(folder) for folder in folders if _is_usable(folder) and os.path.isdir(folder)]
    if store_is_named:
        return next(iter(roots), None)
    paths = [
        os.path.join(event.cwd, path) for path in (*event.tool.read, *(e.path for e in event.tool.edits))
    ]
    files_roots = [find_root(path) for path in paths[:1] if _is_usable(path)]
    return next(filter(_is_modelled, [*files_roots, *roots]), None) or next(filter(_is_project, roots), None)


def is_same_repository(root: str, cwd: str) -> bool:
    here = find_root(cwd)
    return root == here or (main_checkout(root) or root) == (main_checkout(here) or here)
