"""Finding the manifest that governs a file, and the members of a workspace."""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase

from kg.scan.project import Project, folders_above


def in_folder(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def nearest(project: Project, path: str, name: str) -> str | None:
    """The closest file called `name`, beside `path` or above it."""
    return next(
        (found for folder in folders_above(path) if project.has_file(found := in_folder(folder, name))), None
    )


def matches(path: str, pattern: str) -> bool:
    """A glob in which `*` stays within one part of the path and `**` spans any number of them."""
    parts = path.split("/") if path else []
    reached = {0}
    for wanted in (part for part in pattern.split("/") if part not in ("", ".")):
        if wanted == "**" and reached:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {
                index + 1 for index in reached if index < len(parts) and fnmatchcase(parts[index], wanted)
            }
    return len(parts) in reached


def is_member(folder: str, root: str, patterns: Sequence[str]) -> bool:
    """Whether a workspace's patterns take a folder. One that starts with `!` leaves folders out."""
    hits = [p for p in patterns if matches(folder, posixpath.normpath(in_folder(root, p.removeprefix("!"))))]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)
