"""Bringing the model up to date with the rules of `kg.toml` in it. Scans and the graph know no rules."""

from kg.graph import view
from kg.model.errors import Refused
from kg.rules import book
from kg.rules.contradictions import consolidate
from kg.scan.build import Options, refresh, scan
from kg.scan.report import BuildReport
from kg.store.workspace import Workspace


def take_in_rules(workspace: Workspace) -> None:
    """The store must exist. After a mistake in `kg.toml`, the rules that were last read stay."""
    workspace.store  # noqa: B018 (reading makes no store)
    try:
        book.sync_config_rules(workspace)
    except Refused as error:
        workspace.warn(f"The rules were not read: {error.detail}")


def make_current(workspace: Workspace) -> BuildReport:
    """Bring the facts, the rules and their contradictions up to date with the tree."""
    report = refresh(workspace)
    _judge(workspace)
    return report


def _judge(workspace: Workspace) -> None:
    take_in_rules(workspace)
    consolidate(workspace)


def build(workspace: Workspace, options: Options) -> BuildReport:
    """Scan, and bring the rules, their contradictions and the graph up to date."""
    report = scan(workspace, options)
    workspace.adopt_config_verbs()
    _judge(workspace)
    view.keep_up(workspace)
    return report
