"""Keeping a file that names this machine out of commits, by this clone's own list of ignored files."""

import os
from contextlib import suppress
from pathlib import Path

from kg.checkout.git import git_text, is_checkout, relative_to, run_git
from kg.checkout.text import write_atomically


def set_excluded(root: str, path: str, is_wanted: bool) -> None:
    if not (is_checkout(root) and (name := git_text(root, "rev-parse", "--git-path", "info/exclude"))):
        return
    listing, ours = Path(root, name), os.fsencode(f"/{relative_to(root, path)}")
    with suppress(OSError):  # install then names the file as one to keep out
        lines = listing.read_bytes().splitlines() if listing.exists() else []
        if (ours in lines) != is_wanted:
            wanted = [*lines, ours] if is_wanted else [line for line in lines if line != ours]
            listing.parent.mkdir(exist_ok=True)
            write_atomically(str(listing), b"".join(line + b"\n" for line in wanted))


def is_ignored(root: str, path: str) -> bool:
    return is_checkout(root) and run_git(root, "check-ignore", "--quiet", "--", path) is not None


def could_be_committed(root: str, path: str) -> bool:
    return is_checkout(root) and not is_ignored(root, path)
