"""Finding the manifest that governs a file, and the members of a workspace."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import islice, product

from kg.model.globs import matches_levels
from kg.scan.project import Project, folders_above, in_folder

_MOST_CHOICES = 64


def nearest(project: Project, path: str, name: str) -> str | None:
    """The closest file called `name`, beside `path` or above it."""
    return next(
        (found for folder in folders_above(path) if project.has_file(found := in_folder(folder, name))), None
    )


def matches(path: str, pattern: str) -> bool:
    """A glob in which `*` stays within one part of the path and `**` spans any number of them."""
    globs = (glob for glob in pattern.split("/") if glob not in ("", "."))
    return matches_levels(path.split("/") if path else [], globs)


def _without_braces(pattern: str) -> Iterator[str]:
    """`{apps,libs}/*` is `apps/*` and `libs/*`."""
    pieces = re.split(r"\{([^{}]*)\}", pattern)
    return map("".join, product(*(one.split(",") if i % 2 else [one] for i, one in enumerate(pieces))))


def is_member(folder: str, root: str, patterns: Sequence[str]) -> bool:
    """Whether a workspace's patterns take a folder. One that starts with `!` leaves folders out."""
    globs = (glob for pattern in patterns for glob in islice(_without_braces(pattern), _MOST_CHOICES))
    hits = [p for p in globs if matches(folder, posixpath.normpath(in_folder(root, p.removeprefix("!"))))]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)
