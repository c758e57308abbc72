"""Commands about the store itself."""

from argparse import Namespace

from kg.model.words import counted
from kg.store.workspace import Workspace

from .common import Reply, argument, command


@command()
def stats(workspace: Workspace, options: Namespace) -> Reply:
    """Count what the model holds, and how much of it is proved."""
    from kg.answers import stats

    numbers = stats.stats(workspace)
    return Reply(numbers, stats.lines(numbers))


@command()
def doctor(workspace: Workspace, options: Namespace) -> Reply:
    """Check the journal, the state and the graph; rebuild the last two if they are wrong."""
    from kg.answers.doctor import doctor

    diagnosis = doctor(workspace)
    return Reply(diagnosis.to_json(), diagnosis.lines(), 0 if diagnosis.ok else 1)


@command(argument("file", metavar="FILE", help="a new file to write"))
def backup(workspace: Workspace, options: Namespace) -> Reply:
    """Copy the store to one file. Hooks may go on writing meanwhile."""
    from kg.store.backup import back_up

    head = back_up(workspace.store, options.file)
    return Reply(
        {"seq": head.seq, "hash": head.hash}, [f"Wrote {counted(head.seq, 'event')} to {options.file}."]
    )


@command(argument("file", metavar="FILE", help="a file that `kg backup` wrote"))
def restore(workspace: Workspace, options: Namespace) -> Reply:
    """Put a backup in the store's place. What it replaces is kept."""
    from kg.store.backup import restore

    head, kept = restore(workspace.folder, options.file)
    lines = [f"Restored {counted(head.seq, 'event')}. `kg build` brings the scan up to date."]
    lines += [f"The store that it replaced is kept as {kept}."] if kept else []
    return Reply({"seq": head.seq, "hash": head.hash, "replaced": kept or None}, lines)
