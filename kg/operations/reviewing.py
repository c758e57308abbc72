"""Reviewing a change."""

import json
from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from kg.model.errors import Refused
from kg.operations.freshness import scanned
from kg.operations.operation import Help, Limit, Reply, operation
from kg.review import report, wording
from kg.rules import ci_formats
from kg.store.workspace import Workspace


@operation(needs=scanned, tool="core")
def review(
    workspace: Workspace,
    ref: Annotated[str, Help("default: HEAD; REF... means since HEAD left it", "REF")] = "HEAD",
    *,
    format: Annotated[Literal["text", "markdown", "sarif", "github"], Help("how to print it")] = "text",
    limit: Limit = None,
    as_json: bool = False,
) -> Reply:
    """Say what the changes since a commit broke, and which tests to run.

    Exit 1 if anything is broken or newly violated.
    """
    if as_json and format != "text":
        raise Refused("bad_usage", f"Give --json or --format {format}, not both.")
    found = report.review(workspace, ref)
    texts: dict[str, Callable[[], Iterable[str]]] = {
        "text": lambda: wording.text(found, limit),
        "markdown": lambda: wording.markdown(found),
        "sarif": lambda: json.dumps(ci_formats.sarif(wording.for_ci(found)), indent=1).split("\n"),
        "github": lambda: ci_formats.github(wording.for_ci(found)),
    }
    return Reply(found.to_json(limit), list(texts[format]()), found.exit_code)
