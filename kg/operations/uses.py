"""Questions about who uses a name."""

from typing import Annotated

from kg.answers import callers as calling
from kg.answers import refs as referring
from kg.operations.freshness import scanned_with_terms
from kg.operations.operation import Help, limit, operation
from kg.store.workspace import Workspace


@operation(needs=scanned_with_terms, tool="core")
def callers(
    workspace: Workspace,
    name: Annotated[str, Help("a symbol, a file, or an outside name such as hashlib.md5", "NAME")],
    *,
    limit: Annotated[int | None, limit(40)] = None,
) -> calling.Callers:
    """List who calls a symbol or uses an outside name, with file:line."""
    return calling.callers(workspace, name, limit)


@operation(needs=scanned_with_terms, tool="core")
def refs(
    workspace: Workspace,
    name: Annotated[str, Help("a symbol, a file, a package or a route", "NAME")],
    *,
    limit: Annotated[int | None, limit(80)] = None,
) -> referring.Refs:
    """List every use of a name: calls, types, reads and writes. It says if the list may be incomplete."""
    return referring.refs(workspace, name, limit)
