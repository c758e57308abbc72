"""Commands that tell what git's history says of a file."""

from argparse import Namespace

from kg.ledgers.capture import reports
from kg.model import describe
from kg.model.words import counted
from kg.store.workspace import Workspace

from .common import FILE, LIMIT, Reply, command, limit_of


@command(FILE, LIMIT)
def co_edits(workspace: Workspace, options: Namespace) -> Reply:
    """List the files that are often committed together with one."""
    from kg.answers.risk import history_of
    from kg.ledgers.commits import asking

    path = reports.file_name(workspace, options.file)
    history = history_of(workspace, path)
    found = asking.co_edits(workspace, history, [path])
    shown = found[: limit_of(options, 10)]
    lines = [*(one.line() for one in shown), *describe.omitted(len(found) - len(shown), "raise --limit")]
    nothing = f"No file changed twice with {path}, in its {counted(len(history), 'recent commit')}."
    return Reply({"file": path, "co_edits": [one._asdict() for one in shown]}, lines or [nothing])


@command(FILE)
def risk(workspace: Workspace, options: Namespace) -> Reply:
    """Score the risk of changing a file, with its factors and past fixes."""
    from kg.answers.risk import risk

    found = risk(workspace, options.file)
    fixes = [{"commit": fix.commit, "at": fix.at, "subject": fix.fix} for fix in found.fixes]
    return Reply({"file": found.path, **found.to_json(), "fixes": fixes}, found.lines())
