"""The unread files that could hide a violation: those that a rule covers, or that its chains could reach."""

from collections.abc import Sequence

from kg.code_graph.graph import CodeGraph
from kg.code_graph.stored import StoredEdges
from kg.code_graph.traversal import reach
from kg.model import names
from kg.model.vocabulary import FILE_VERBS
from kg.rules.kinds import KINDS
from kg.rules.rule import Rule
from kg.scan.report import Skipped
from kg.scan.unread import IGNORED, unread_files, word_for, words_in
from kg.store.workspace import Workspace


def could_hide_violations(workspace: Workspace, rules: Sequence[Rule]) -> list[Skipped]:
    """What git ignores is no subject of a rule, so it counts only where code on a chain names it."""
    unread = unread_files(workspace) if rules else []
    hiding = {
        item
        for item in unread
        if item.reason != IGNORED and any(rule.may_speak_of(item.path.rstrip("/")) for rule in rules)
    }
    others = [item for item in unread if item not in hiding]
    on_chains = _on_chains(workspace, rules) if others else set()
    words = {word_for(item.path) for item in others if item.reason == IGNORED}
    searched = [path for path in on_chains if words and workspace.name_of(path) == path and path[-1] != "/"]
    named = {word for path in searched for word in words_in(workspace, path, words)}
    hiding.update(
        item
        for item in others
        if item.path in on_chains or (item.reason == IGNORED and word_for(item.path) in named)
    )
    return sorted(hiding)


def _on_chains(workspace: Workspace, rules: Sequence[Rule]) -> set[str]:
    """The files that the subjects of the rules about chains lead to, those subjects' own included."""
    graph, found = CodeGraph(StoredEdges(workspace.store, scanned_only=True)), set[str]()
    for rule in rules:
        if KINDS[rule.kind].has_chains(rule):
            found.update(_reached(graph, rule))
    return found


def _reached(graph: CodeGraph, rule: Rule) -> set[str]:
    """A chain of calls into an unread file shows only as an import of it, so imports are followed too."""
    verbs = list(dict.fromkeys([*KINDS[rule.kind].predicates(rule), *FILE_VERBS]))
    graph.edges(verbs)
    starts = filter(rule.may_speak_of, graph.files_under(""))
    found = reach(starts, lambda name: [edge.object for edge in rule.counted(graph.leaving(name, verbs))])
    return set(map(names.file_of, found.distance))
