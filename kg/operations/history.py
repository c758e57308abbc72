"""Questions about what git's history says of a file."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from kg.answers import risk as risks
from kg.ledgers.capture.reports import file_name
from kg.ledgers.commits import asking as commits
from kg.model import describe
from kg.model.events import Json
from kg.model.words import counted
from kg.operations.freshness import judged
from kg.operations.operation import File, Reply, limit, operation
from kg.store.workspace import Workspace

_FEW = 10


class CoEdits(NamedTuple):
    file: str
    found: Sequence[commits.CoEdit]
    commit_count: int
    limit: int | None

    def to_json(self) -> Json:
        return {"file": self.file, "co_edits": [one._asdict() for one in self.found[: self.limit]]}

    def lines(self) -> list[str]:
        shown = [one.line() for one in self.found[: self.limit]]
        lines = shown + describe.omitted(len(self.found) - len(shown), "raise --limit")
        recent = counted(self.commit_count, "recent commit")
        return lines or [f"No file changed twice with {self.file}, in its {recent}."]


@operation(name="co-edits")
def co_edits(
    workspace: Workspace, file: File, *, limit: Annotated[int | None, limit(_FEW)] = None
) -> CoEdits:
    """List the files that are often committed together with one."""
    name = file_name(workspace, file)
    history = risks.history_of(workspace, name)
    return CoEdits(name, commits.co_edits(workspace, history, [name]), len(history), limit)


@operation(needs=judged)
def risk(workspace: Workspace, file: File) -> Reply:
    """Score the risk of changing a file, with its factors and past fixes."""
    found = risks.risk(workspace, file)
    fixes = [{"commit": fix.commit, "at": fix.at, "subject": fix.fix} for fix in found.fixes]
    return Reply({"file": found.path, **found.to_json(), "fixes": fixes}, found.lines())
