"""Finding one's way: the code for a task, and the shape of a file or a folder."""

from collections.abc import Callable, Sequence
from typing import Annotated

from kg.answers import context as contexts
from kg.answers import outline as outlines
from kg.answers.whole_model import take_in_rules
from kg.model import limits
from kg.operations.first_scan import code_to_search
from kg.operations.freshness import scanned
from kg.operations.operation import Help, limit, operation
from kg.store.workspace import Workspace


def find_code(
    workspace: Workspace, text: str, budget: int, size_of: Callable[[contexts.Context], int]
) -> contexts.Context:
    """The rules are read and not judged, since judging may need the RDF graph."""
    with code_to_search(workspace) as code:
        take_in_rules(workspace)
        return contexts.context(workspace, code, text, budget, size_of)


@operation()
def context(
    workspace: Workspace,
    words: Annotated[
        Sequence[str],
        Help("a sentence, an error, a stack trace or an issue; - reads stdin", "TEXT", dash_means="file"),
    ] = (),
    *,
    file: Annotated[str, Help("read the text from a file", "FILE", file_bytes=4 * limits.TASK_CHARS)] = "",
    budget: Annotated[
        int, Help("the most to print (default: 8000)", "BYTES", is_count=True)
    ] = contexts.BUDGET,
) -> contexts.Context:
    """Find the code that a task is about, with its source, callers, tests, rules and notes."""
    return find_code(workspace, "\n".join([" ".join(words), file]), budget, contexts.size_as_text)


@operation(needs=scanned)
def outline(
    workspace: Workspace,
    name: Annotated[str, Help("a file, a class or a folder (default: the repository)", "NAME")] = "",
    *,
    limit: Annotated[int | None, limit(150)] = None,
) -> outlines.Symbols | outlines.Layout:
    """List a file's or class's symbols, or a folder's parts, central files, entry points and tests."""
    return outlines.outline(workspace, name, limit)
