"""Write every file that follows from `ontology/`, `shapes/`, the record types, commands, limits and hooks.

Run it after changing any of those. `tests/graph/test_generated.py` fails while a file is out of date.
"""

import textwrap
from pathlib import Path

import owlrl
import plugin_files
import reference
from rdflib import OWL, RDF, RDFS, SH, Graph, URIRef

from kg.graph import ontology, shape_text
from kg.graph.terms import PREFIXES, WM
from kg.model.ontology import Ontology
from kg.model.vocabulary import Verb

ROOT = Path(__file__).resolve().parent.parent


def stated_ontology() -> Graph:
    graph = Graph()
    for path in ontology.shipped("ontology", ".ttl"):
        graph.parse(path)
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix, namespace)
    return graph


def verbs_in_shapes() -> dict[str, Verb]:
    shapes = Graph().parse(data=shape_text.written_part(), format="turtle")

    def kinds(shape: str) -> tuple[str, ...]:
        members = shapes.items(shapes.value(URIRef(shape), SH["or"]))
        return tuple(shapes.value(member, SH["class"]).removeprefix(WM).lower() for member in members)

    verbs = {}
    for shape, predicate in shapes.subject_objects(SH.targetSubjectsOf):
        if str(shape).endswith("-domain"):
            name = predicate.removeprefix(WM)
            verbs[name] = Verb(name, kinds(shape), kinds(shape.removesuffix("domain") + "range"))
    return dict(sorted(verbs.items()))


def verb_table(verbs: dict[str, Verb], stated: Graph, inferred: str) -> str:
    closed = stated + Graph().parse(data=inferred, format="turtle")

    def related(verb: str, relation: URIRef) -> str:
        return " ".join(sorted(term.removeprefix(WM) for term in closed.objects(URIRef(WM + verb), relation)))

    hierarchy = "".join(
        f'    "{name}": ("{related(name, OWL.inverseOf)}", "{related(name, RDFS.subPropertyOf)}"),\n'
        for name in verbs
    )
    rows = "".join(
        f'    "{name}": ("{" ".join(verb.domain)}", "{" ".join(verb.range)}"),\n'
        for name, verb in verbs.items()
    )
    terms = {term.removeprefix(WM) for term in stated.subjects(RDF.type) if str(term).startswith(WM)}
    reserved = "".join(f"{term}\n" for term in sorted(terms - set(verbs)))
    return (
        '"""Each verb\'s domain and range. Generated from `shapes/` by `scripts/generate.py`; '
        'do not edit."""\n\n'
        f"VERB_TABLE = {{\n{rows}}}\n\n"
        "# Each verb's inverse, and all the groups that it is in.\n"
        f"HIERARCHY = {{\n{hierarchy}}}\n\n"
        "# Terms of the ontology that an added one could be mistaken for.\n"
        f'RESERVED_TERMS = """\n{textwrap.indent(reserved, "    ")}"""\n'
    )


def closure(stated: Graph) -> str:
    """The hierarchy and inverses that OWL 2 RL infers, so that a query needs no reasoner and no `+` path."""
    inferred = Graph() + stated
    for property_, inverse in stated.subject_objects(OWL.inverseOf):
        inferred.add((inverse, OWL.inverseOf, property_))
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(inferred)
    lines = sorted(
        " ".join(term.n3(stated.namespace_manager) for term in triple) + " .\n"
        for triple in inferred - stated
        if triple[1] in (RDFS.subPropertyOf, RDFS.subClassOf, OWL.inverseOf)
        and str(triple[0]).startswith(WM)
        and triple[2] not in (triple[0], OWL.Thing)
    )
    prefixes = [
        f"@prefix {prefix}: <{PREFIXES[prefix]}> .\n" for prefix in ("owl", "prov", "rdf", "rdfs", "wm")
    ]
    heading = "# Inferred from ontology/ with owlrl by scripts/generate.py; do not edit.\n"
    return "".join([heading, *prefixes, "\n", *lines])


def generated() -> dict[Path, str]:
    stated, verbs = stated_ontology(), verbs_in_shapes()
    inferred = closure(stated)
    return {
        ROOT / "kg/model/verb_table.py": verb_table(verbs, stated, inferred),
        ROOT / "kg/graph/closure.ttl": inferred,
        ROOT / "shapes/wm.ttl": shape_text.shapes_for(Ontology(verbs)),
        ROOT / "docs/commands.md": reference.commands_page(),
        ROOT / "docs/limits.md": reference.limits_page(),
        **{ROOT / name: text for name, text in plugin_files.files().items()},
    }


if __name__ == "__main__":
    for path, text in generated().items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
            print(f"wrote {path.relative_to(ROOT)}")
