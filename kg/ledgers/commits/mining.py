"""Keeping the store's commits in step with HEAD. While HEAD stays, this costs one call of git."""

import os
from collections.abc import Iterator

from kg.checkout.git import git_text, head_commit, run_git
from kg.ledgers.commits.asking import PREFIX
from kg.ledgers.commits.fixed_lines import keep_fixed_lines
from kg.ledgers.commits.gaps import warn_of_gaps, where_cut_off
from kg.ledgers.commits.log import Commit, Log, is_fix, read_log
from kg.model import changes, limits
from kg.model.actors import SCANNER
from kg.model.errors import StoreError, unwritable
from kg.model.events import Change, Json, timestamp
from kg.model.injection import injection_sign
from kg.model.records import Fields
from kg.model.redaction import scrubbed
from kg.store import journal
from kg.store.locks import LONG_WAIT, locked
from kg.store.side_files import read_side_file, write_side_file
from kg.store.workspace import Workspace

_PER_TRANSACTION = 100  # a longer one would stall hooks
_SUBJECT_CHARS = 200
_LAST_SECOND = 253_402_300_799  # of the year 9999


def mine(workspace: Workspace) -> None:
    """Store the latest commits. Those that a rebase or their age put out of reach lose their paths."""
    try:
        _mine(workspace)
    except StoreError as error:
        if error.code != "store_unwritable":
            raise
        workspace.warn("The store cannot be written, so co-edits and past fixes may be out of date.")


def _mine(workspace: Workspace) -> None:
    head, cut = head_commit(workspace.root), where_cut_off(workspace.root)
    warn_of_gaps(workspace, head)
    if not head:
        return
    store = workspace.create_store()
    with locked(workspace.folder, "commits", LONG_WAIT):
        bookmark = os.path.join(store.folder, "mined")
        match read_side_file(bookmark).decode("ascii", "replace").split():
            case [mined, seq, hash_, *cut_then] if mined.isalnum() and seq.isdigit() and len(seq) < 19:
                mined = mined if "".join(cut_then) == cut and journal.holds(store, int(seq), hash_) else ""
            case _:
                mined = ""
        if mined == head:
            return
        proposed = list(_differences(workspace, mined, head))
        try:
            for start in range(0, len(proposed), _PER_TRANSACTION):
                write_side_file(bookmark, b"")  # renames must not be applied twice
                store.submit(SCANNER, *proposed[start : start + _PER_TRANSACTION])
            keep_fixed_lines(workspace)
            position = journal.head(store)
            write_side_file(bookmark, f"{head} {position.seq} {position.hash} {cut}".encode())
        except OSError as error:
            raise unwritable(bookmark, error) from None


def _differences(workspace: Workspace, mined: str, head: str) -> Iterator[Change]:
    root, most = workspace.root, limits.MINED_COMMITS
    follows_on = mined and run_git(root, "merge-base", "--is-ancestor", mined, head) is not None
    if (log := read_log(root, f"{mined}..{head}" if follows_on else head, most)) is None:
        workspace.warn("git could not list the commits, so co-edits and past fixes may be out of date.")
        return
    window = git_text(root, "rev-list", "--no-merges", "--date-order", f"--max-count={most}", head, "--")
    in_reach = set(map(_id, window.split()))
    stored = {record.id: record.data for record in workspace.store.records("commit")}
    wanted = {id_: _renamed(data, log) for id_, data in stored.items() if follows_on}
    wanted |= {_id(commit.id): _fields(commit) for commit in reversed(log.commits) if commit.paths}
    for id_ in {**stored, **wanted}:
        fields = wanted[id_] if id_ in wanted and id_ in in_reach else {"paths": None}
        if fields["paths"] != stored.get(id_, {}).get("paths"):
            yield changes.put_record("commit", "mined", id_, fields)


def _id(commit: str) -> str:
    return PREFIX + commit[:16]


def _renamed(data: Fields, log: Log) -> Json:
    return {"paths": sorted({log.renamed.get(path, path) for path in data.get("paths", ())}) or None}


def _fields(commit: Commit) -> Json:
    fields = {"committed_at": timestamp(min(max(commit.seconds, 1), _LAST_SECOND)), "paths": commit.paths}
    if not is_fix(subject := commit.subject[:_SUBJECT_CHARS]):
        return fields
    # A subject is a stranger's text, and reaches an agent unasked.
    return fields | {"fix": "(subject withheld)" if injection_sign(subject) else scrubbed(subject)}
