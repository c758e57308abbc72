"""What a scan cannot make again, written to be kept in git.

One triple to a line, sorted, with nothing that depends on the checkout: no confidence, status or
liveness, and nothing that an import adds. So importing a file and exporting again gives the same lines.
"""

from kg.graph import ontology, projection, terms
from kg.graph.projection import Projection
from kg.graph.terms import PREFIXES, RDF, TYPE, WM, XSD, Iris
from kg.model import names
from kg.model.actors import CONFIG
from kg.model.evidence import Evidence
from kg.model.record_types import RECORD_TYPES
from kg.model.record_types.runs import OF_RUNS
from kg.model.records import values_of
from kg.store.state import State

IMPORTED = "import:"  # before an actor who has authority only where the change was made
_LOCAL = {
    f"<{WM}{name}>" for name in ("observedConfidence", "normativeConfidence", "status", "live", "witnessed")
}
_HEADING = "# What kg has learned about this repository. Read it in with `kg import FILE`.\n"


def triples(state: State, iris: Iris, *, proof_alone: bool = False) -> list[list[str]]:
    """What the store has learned, as sorted triples of N-Triples terms.

    `proof_alone` leaves out all but what test runs gave.
    """
    describer = Projection(state, iris)
    facts = state.learned_facts()
    if proof_alone:
        facts = [fact._replace(evidence=list(filter(_is_proof, fact.evidence))) for fact in facts]
        facts = [fact for fact in facts if fact.evidence]
    parts, named = [], {name for fact in facts for name in (fact.subject, fact.object)}
    for fact in facts:
        node, subject, object_ = iris.fact(fact.id), iris.entity(fact.subject), iris.entity(fact.object)
        parts.append(projection.statement_triples(node, subject, fact.predicate, object_, f"{RDF}Statement"))
        asserted = [_as_first_given(item) for item in fact.evidence if item.kind != "static"]
        parts += [describer.evidence_triples(node, fact.id, item) for item in asserted]
    shared = [kind for kind, type_ in RECORD_TYPES.items() if type_.learned and type_.rdf_class]
    records = (one for kind in (OF_RUNS if proof_alone else shared) for one in state.records(kind))
    nodes, ids = {}, {}
    for record in (one for one in records if one.actor != str(CONFIG) and not one.is_withheld):
        evidence = [_as_first_given(item) for item in record.evidence]
        original = record._replace(actor=record.actor.removeprefix(IMPORTED), evidence=evidence)
        parts.append(describer.describe_record(original).triples)
        # Two branches may each make a `T-1`. Under one IRI, git would merge them into one record.
        node, suffix = iris.record(record.id), names.id_suffix(record.kind, record.at)
        nodes[node] = iris.record(record.id.removesuffix(suffix) + suffix)
        ids[node, f"<{WM}id>"] = terms.text(record.id.removesuffix(suffix))
        fields = [field for field in RECORD_TYPES[record.kind].fields if field.holds == "entity"]
        named.update(name for field in fields for name in values_of(field, record.data))
    for name, kind in state.kinds_of(named).items():
        parts.append(projection.entity_triples(iris.entity(name), kind, name))
    used = {fact.predicate for fact in facts}
    parts += [
        ontology.verb_triples(verb) for verb in ontology.added(state.verbs().values()) if verb.name in used
    ]
    found = (line.removesuffix(" .").split(" ", 2) for line in set("".join(parts).split("\n")) if line)
    return sorted(
        [nodes.get(subject, subject), property_, ids.get((subject, property_)) or nodes.get(value, value)]
        for subject, property_, value in found
        if property_ not in _LOCAL
    )


def _is_proof(item: Evidence) -> bool:
    return item.kind in ("test", "ci", "runtime") and not item.withdrawn


def _as_first_given(item: Evidence) -> Evidence:
    """Undo what an import changed. Every import changes it again, so this grants nothing."""
    detail = {
        key: value for key, value in item.detail.items() if key not in ("origin", "given_as", "shared_as")
    }
    given = item.detail.get("given_as", {})
    return item._replace(actor=item.actor.removeprefix(IMPORTED), detail=detail, **given)


def as_turtle(found: list[list[str]], iris: Iris) -> str:
    """The triples as Turtle, one to a line.

    IRIs are relative, so forks and differently named folders differ in the first line alone.
    """

    def short(term: str) -> str:
        if term.startswith(f"<{iris.repository}#"):
            return f"<{term[len(iris.repository) + 1 :]}"
        if term.startswith("<"):
            compact = terms.compact(term[1:-1])
            return "a" if term == TYPE else term if compact == term[1:-1] else compact
        return term if term.endswith('"') else "^^xsd:".join(term[:-1].rsplit(f"^^<{XSD}", 1))

    prefixes = [
        f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in sorted(PREFIXES.items()) if prefix != "sh"
    ]
    lines = sorted(f"{' '.join(map(short, triple))} .\n" for triple in found)
    return "".join([f"@base <{iris.repository}> .\n", _HEADING, *prefixes, "\n", *lines])
