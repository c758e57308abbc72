"""What follows from a team's sub-properties and subclasses, by OWL 2 RL. owlrl never sees the facts."""

import time

from kg.model import limits
from kg.model.errors import Refused
from kg.model.ontology import Closure, Extension
from kg.model.verb_table import HIERARCHY


def closure_of(extension: Extension) -> Closure:
    if not (parents := extension.parents()):
        return {}
    import owlrl  # type: ignore[import-untyped]
    from rdflib import RDFS, Graph, Namespace

    terms, graph = Namespace("urn:term:"), Graph()
    built_in = {verb: groups.split() for verb, (_, groups) in HIERARCHY.items()}
    built_in |= dict.fromkeys(("codeDependency", "dataAccess"), ["dependency"])  # noqa: RUF024
    for name, above in (*built_in.items(), *parents.items()):
        relation = RDFS.subClassOf if name in extension.classes else RDFS.subPropertyOf
        for parent in above:
            graph.add((terms[name], relation, terms[parent]))
    deadline = time.process_time() + limits.REASONING_SECONDS

    class InTime(owlrl.OWLRL_Semantics):  # type: ignore[misc]
        def rules(self, triple: object, cycle: int) -> None:
            if time.process_time() > deadline:
                advice = "Make the hierarchy of verbs and classes smaller or less deep."
                raise Refused(
                    "too_large", f"owlrl was stopped after {limits.REASONING_SECONDS:g} s. {advice}"
                )
            super().rules(triple, cycle)

    owlrl.DeductiveClosure(InTime).expand(graph)
    return {
        name: sorted(
            str(parent).removeprefix(terms)
            for parent in graph.objects(terms[name], RDFS.subClassOf | RDFS.subPropertyOf)
            if str(parent).startswith(terms) and parent != terms[name]
        )
        for name in parents
    }
