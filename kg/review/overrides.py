"""Java's `@Override`, where the method that it overrode is gone or takes another number of arguments."""

from collections.abc import Iterator

from kg.code_graph.traversal import reach
from kg.model import names
from kg.review.comparison import Break, Comparison
from kg.review.families import family_of
from kg.review.fitting import Signature
from kg.review.surfaces import own_name, owner_of, qualified


def failed_overrides(comparison: Comparison) -> Iterator[Break]:
    for path, was, now in comparison.kept():
        for method, old in was.signatures.items() if path.endswith(".java") else ():
            name = names.symbol(path, method).name
            if owner_of(name) and now.signatures.get(method) != old:
                yield from _in_heirs(comparison, name, set(map(_count, old)))


def _in_heirs(comparison: Comparison, name: str, counts: set[int]) -> Iterator[Break]:
    def heirs(class_: str) -> list[str]:
        return [edge.subject for edge in comparison.after.entering(class_, ["implements"])]

    word, is_gone = own_name(name), name in comparison.fates.gone
    for heir in sorted(set(reach([owner_of(name)], heirs).distance) - {owner_of(name)}):
        path = names.file_of(heir)
        source = comparison.source(path) if comparison.judged([path]) else None
        for line, own in source.overrides(qualified(heir), word) if source else ():
            if _count(own) in counts and _overrides_nothing(comparison, heir, word, _count(own)):
                reason = (
                    comparison.fates.of(name) if is_gone else "no longer has the parameters of its override"
                )
                yield Break(name, reason, f"{path}:{line}")


def _count(signature: Signature) -> int:
    """An array may override `...`, so that counts as one."""
    return len(signature.positional) + signature.takes_more


def _overrides_nothing(comparison: Comparison, heir: str, word: str, count: int) -> bool:
    family = family_of(comparison, heir, word, with_heirs=False)
    for other in set(family.namesakes) - {f"{heir}.{word}"}:
        source = comparison.source(names.file_of(other))
        if source is None or count in map(_count, source.definitions.signatures.get(qualified(other), ())):
            return False
    return not (family.may_conjure or family.has_unknown_base)
