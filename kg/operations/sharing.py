"""`kg share`: what one clone has learned, for all of them."""

import os
from typing import Annotated

from kg.checkout.git import SHARED_FOLDER, git_text
from kg.checkout.text import write_atomically
from kg.model.errors import Refused, unwritable
from kg.model.words import counted
from kg.operations.operation import Help, Reply, operation
from kg.oracles.publishing import publish
from kg.sharing.step import step
from kg.store.workspace import Workspace

# Git keeps no empty folder.
_README = """\
# What kg has learned about this repository

Each file holds a note, a dead end, a decision or an asserted fact. kg writes and reads them by itself.
Commit them with your change, and review them as you would a comment in the code.

To take a note back, run `kg note --withdraw ID`: that adds a file, so branches never conflict.
`kg note --local` keeps a note out of here.
"""


@operation(writes=True, is_in_step=False)
def share(
    workspace: Workspace,
    *,
    proof: Annotated[
        str, Help("instead, write test proof and test choice to one file, for `kg import`", "FILE")
    ] = "",
) -> Reply:
    """Keep notes, dead ends, decisions and asserted facts in kg-shared/, to be committed."""
    if proof:
        tests = publish(workspace, proof)
        said = (
            f"Wrote the proof of {counted(tests, 'test')} to {proof}. A clone takes it in with `kg import`."
        )
        return Reply({"file": proof, "tests": tests}, [said])
    if not workspace.has_own_store_folder:
        raise Refused(
            "bad_usage", f"Only the checkout's own store is kept in {SHARED_FOLDER}/. Leave --db out."
        )
    is_first = _make_folder(workspace)
    done = step(workspace, everything=True)
    lines = [f"+ {name}" for name in done.written]
    lines += [f"! {name} was skipped: {why}" for name, why in done.skipped.items()]
    lines.append(f"Wrote {counted(len(done.written), 'file')}, and took in {len(done.taken_in):,}.")
    if is_first:
        lines.append(f"Read {SHARED_FOLDER}/ and commit it. From now on kg keeps it and the store in step.")
    if git_text(workspace.root, "check-ignore", f"{SHARED_FOLDER}/note.ttl"):
        workspace.warn(f"Git ignores the files of {SHARED_FOLDER}/, so they reach nobody. Mend .gitignore.")
    skipped = [{"path": name, "reason": why} for name, why in done.skipped.items()]
    return Reply({"written": done.written, "taken_in": done.taken_in, "skipped": skipped}, lines)


def _make_folder(workspace: Workspace) -> bool:
    """Whether it is new."""
    folder = workspace.path_of(SHARED_FOLDER)
    if os.path.islink(folder) or os.path.isfile(folder):
        raise Refused("unwritable_file", f"{SHARED_FOLDER} is a link or a file. Remove it first.")
    if os.path.isdir(folder) and os.listdir(folder):
        return False
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from None
    write_atomically(os.path.join(folder, "README.md"), _README.encode())
    return True
