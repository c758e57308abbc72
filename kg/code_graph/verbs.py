"""Which verbs each walk over the code follows. A verb that should count as a dependency joins here."""

from collections.abc import Sequence

from kg.model.ontology import DEPENDENCY, Ontology

CALL_VERBS = ("calls", "uses")  # of local code, and of an outside name
SYMBOL_VERBS = (*CALL_VERBS, "mentions", "implements", "reads")


def added_dependencies(ontology: Ontology) -> list[str]:
    """The verbs that a team has put under `dependency`, at any depth."""
    return [verb for verb in ontology.extension.axioms if DEPENDENCY in ontology.above(verb)]


def under(verbs: Sequence[str], ontology: Ontology) -> list[str]:
    """The verbs of the facts that these verbs stand for: themselves, and those added under them."""
    return list(dict.fromkeys(below for verb in verbs for below in ontology.under(verb)))


def with_added(verbs: Sequence[str], ontology: Ontology) -> Sequence[str]:
    """The verbs, with those added under them. Any walk but that of calls takes every added dependency."""
    if not ontology.extension.axioms:
        return verbs
    dependencies = [] if tuple(verbs) == CALL_VERBS else added_dependencies(ontology)
    return list(dict.fromkeys([*under(verbs, ontology), *dependencies]))
