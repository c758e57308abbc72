"""The tools with which an agent starts. Their results are cut to what is worth its tokens."""

import json
from typing import Annotated

from kg.answers import context as contexts
from kg.answers.outline import Symbols
from kg.mcp.tool import Limit, said
from kg.model.events import Json
from kg.operations import finding
from kg.operations.operation import operation, run
from kg.store.workspace import Workspace


def _size_as_json(answer: contexts.Context) -> int:
    return len(
        json.dumps(answer.to_json(), ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace")
    )


@operation(tool="core")
def context(
    workspace: Workspace, text: str, budget: Annotated[Limit, said("bytes")] = contexts.BUDGET
) -> Json:
    """Start here, before grep. For a task, error or stack trace: the files to change, with numbered source,
    callers, tests, rules and notes."""
    return finding.find_code(workspace, text, budget, _size_as_json).to_json()


@operation(tool="core")
def outline(workspace: Workspace, name: str = "", limit: Limit = 100) -> Json:
    """A file's or class's symbols with signatures and lines; or a folder's or (with no name) the
    repository's parts, central files, entry points and test commands."""
    found = run(finding.outline, workspace, name, limit=limit)
    if not isinstance(found, Symbols):
        cut = {key: value[:limit] for key, value in found.to_json().items()}
        return cut | {"omitted": sum(len(value[limit:]) for value in found)}
    found = found.shortened()
    symbols = [one._asdict() | {"name": one.name.partition("::")[2]} for one in found.symbols]
    shown = [{key: value for key, value in one.items() if value} for one in symbols]
    return {"file": found.name.partition("::")[0], **found.to_json(), "symbols": shown}
