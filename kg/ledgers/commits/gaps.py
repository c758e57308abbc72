"""What of a repository's history is missing here, for the answers that draw on it."""

import os

from kg.checkout.git import common_folder, is_refused
from kg.model import names
from kg.store.side_files import read_side_file
from kg.store.workspace import Workspace


def where_cut_off(root: str) -> str:
    """A digest that changes when a shallow clone is deepened, or "" for a whole one."""
    folder = common_folder(root)
    ends = read_side_file(os.path.join(folder, "shallow")) if folder else b""
    return names.digest(ends.decode("ascii", "replace")) if ends else ""


def warn_of_gaps(workspace: Workspace, head: str) -> None:
    """`head` is "" where git gave none."""
    if not head and is_refused(workspace.root):
        workspace.warn(
            "git is missing or refuses this repository, so its history is not known. Try `git log`."
        )
    elif where_cut_off(workspace.root):
        workspace.warn("This clone is shallow, so the answer lacks some history: `git fetch --unshallow`.")
