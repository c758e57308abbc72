"""Where else a class may get a member from, once its own is gone or changed."""

from typing import TYPE_CHECKING, NamedTuple

from kg.code_graph.traversal import reach
from kg.model import limits, names
from kg.review.comparison import Comparison
from kg.review.surfaces import own_name, owner_of, qualified

if TYPE_CHECKING:
    from kg.review.sources.source import Holder


class Family(NamedTuple):
    namesakes: list[str]  # the members so named that its ancestors, or if asked its heirs, have now
    may_conjure: bool  # one of them may make the member up, or the language gives it
    has_unknown_base: bool
    has_heir_without: bool = False  # one that has no heirs of its own, and neither has nor inherits it


def _declared(comparison: Comparison, class_: str) -> str:
    """A type's full name. A Go method may stand in another file than its type."""
    path, name = names.file_of(class_), qualified(class_)
    if not path.endswith(".go"):
        return class_
    mates = comparison.after.files.files_in(path.rpartition("/")[0])
    found = (names.symbol(mate, name).name for mate in (path, *mates))
    return next((one for one in found if one in comparison.after.symbols_in(one)), class_)


def family_of(comparison: Comparison, class_: str, member: str, *, with_heirs: bool) -> Family:
    graph = comparison.after.graph
    unknown = []

    def holder(name: str) -> "Holder | None":
        source = comparison.source(names.file_of(name))
        return source.definitions.holders.get(qualified(name)) if source else None

    def bases(name: str) -> list[str]:
        own = holder(name)
        edges = graph.leaving(name, ["implements"])
        found = [e.object for e in edges if own and "::" in e.object and own_name(e.object) in own.bases]
        if own is None or len(set(map(own_name, found))) < len(own.bases):
            unknown.append(name)
        return found

    def heirs(name: str) -> list[str]:
        return [edge.subject for edge in graph.entering(name, ["implements"]) if "::" in edge.subject]

    def may_conjure(name: str) -> bool:
        own, source = holder(name), comparison.source(names.file_of(name))
        if own is None or source is None:
            return name == class_
        is_set = source.is_dynamic and (source.quotes(member) or source.stores(member))
        return own.is_open or member in own.built_in or is_set or source.may_conjure(member, qualified(name))

    class_ = _declared(comparison, class_)
    below = list(reach([class_], heirs).distance) if with_heirs else [class_]
    if len(below) > limits.ANCESTORS:
        return Family([], True, True)
    family = list(reach(below, bases).distance)
    members = (f"{name}.{member}" for name in family)
    namesakes = [name for name in members if name in comparison.after.symbols_in(name)]
    # A class that the code makes objects of is no mere template, so what its heirs may make up is no help.
    above = set(reach([class_], bases).distance)
    doubted = above if graph.entering(class_, ["calls"]) else family
    has_bare_heir = any(not heirs(one) and f"{one}.{member}" not in namesakes for one in heirs(class_))
    return Family(
        namesakes,
        any(map(may_conjure, doubted)),
        not set(unknown).isdisjoint(doubted),
        has_bare_heir and above.isdisjoint(map(owner_of, namesakes)),
    )
