"""Finding the manifest that governs a file, and the members of a workspace."""

import posixpath
from collections.abc import Sequence

from kg.model.globs import matches_levels
from kg.scan.project import Project, folders_above, in_folder


def nearest(project: Project, path: str, name: str) -> str | None:
    """The closest file called `name`, beside `path` or above it."""
    return next(
        (found for folder in folders_above(path) if project.has_file(found := in_folder(folder, name))), None
    )


def matches(path: str, pattern: str) -> bool:
    """A glob in which `*` stays within one part of the path and `**` spans any number of them."""
    globs = (glob for glob in pattern.split("/") if glob not in ("", "."))
    return matches_levels(path.split("/") if path else [], globs)


def is_member(folder: str, root: str, patterns: Sequence[str]) -> bool:
    """Whether a workspace's patterns take a folder. One that starts with `!` leaves folders out."""
    hits = [p for p in patterns if matches(folder, posixpath.normpath(in_folder(root, p.removeprefix("!"))))]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)
