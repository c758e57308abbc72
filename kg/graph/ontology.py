"""The ontology as it ships, and what a team adds to it."""

import os
import re
from collections.abc import Collection, Iterable
from importlib import import_module

from kg.graph import terms
from kg.graph.terms import CLASSES, OWL, RDFS, SKOS, TYPE, WM
from kg.model.ontology import EVERY_VERB, GROUPS, Ontology
from kg.model.vocabulary import BUILT_IN, Verb

CLOSURE = os.path.join(os.path.dirname(__file__), "closure.ttl")


def shipped(folder: str, extension: str) -> list[str]:
    """The paths of the files in `ontology`, `shapes` or `queries`."""
    path = import_module(f"kg.{folder}").__path__[0]
    return [os.path.join(path, name) for name in sorted(os.listdir(path)) if name.endswith(extension)]


def read(path: str) -> str:
    with open(path, encoding="utf-8") as stream:
        return stream.read()


def turtle() -> str:
    """Every vocabulary, and what owlrl infers from them."""
    return "\n".join(map(read, [*shipped("ontology", ".ttl"), CLOSURE]))


def triples() -> str:
    from pyoxigraph import RdfFormat, parse

    return "".join(sorted({f"{quad.triple} .\n" for quad in parse(turtle(), RdfFormat.TURTLE)}))


def paths(wanted: Collection[str], ontology: Ontology) -> dict[str, str]:
    """For each wanted term that stands for more than its own facts, a SPARQL path over stated verbs."""
    inverses = {ontology.inverse(verb): verb for verb in ontology.verbs}

    def any_under(term: str) -> str:
        return f"({'|'.join(f'<{WM}{verb}>' for verb in ontology.under(term))})"

    def path(term: str) -> str:
        if ontology.axioms(term).transitive:
            return f"({any_under(term)}+)"
        steps = (
            f"{any_under(verb)}+" if ontology.axioms(verb).transitive else f"<{WM}{verb}>"
            for verb in ontology.under(term)
        )
        return f"({'|'.join(steps)})"

    found = {term: f"(^{path(inverses[term])})" for term in wanted if term and term in inverses}
    found |= {term: path(term) for term in wanted if term in ontology.verbs or term in GROUPS}
    return {term: steps for term, steps in found.items() if steps != f"(<{WM}{term}>)"}


def all_paths(ontology: Ontology) -> dict[str, str]:
    return paths([*ontology.verbs, *GROUPS, *map(ontology.inverse, ontology.verbs)], ontology)


def known_terms(ontology: Ontology) -> set[str]:
    inverses = (axioms.inverse for axioms in ontology.extension.axioms.values())
    shipped_terms = re.findall(r"^wm:(\w+)", turtle(), re.MULTILINE)
    return {*shipped_terms, *ontology.verbs, *ontology.classes, *filter(None, inverses)}


def class_term(name: str) -> str:
    """A kind's or an added class's IRI."""
    return f"<{CLASSES.get(name, WM + name)}>"


def extension_triples(ontology: Ontology) -> str:
    """The added classes and axioms, with what owlrl inferred from them."""
    found: list[tuple[str, str, str]] = []
    for name, class_ in sorted(ontology.classes.items()):
        node = class_term(name)
        found += [(node, TYPE, f"<{OWL}Class>"), (node, f"<{RDFS}label>", terms.text(name))]
        found += [(node, f"<{SKOS}definition>", terms.text(class_.definition))] if class_.definition else []
        above = [*ontology.above(name), class_.kind, "Entity"]
        found += [(node, f"<{RDFS}subClassOf>", class_term(other)) for other in above]
        found += [(node, f"<{WM}memberPattern>", terms.text(pattern)) for pattern in class_.members]
    for name, axioms in sorted(ontology.extension.axioms.items()):
        node, inverse = f"<{WM}{name}>", f"<{WM}{axioms.inverse}>"
        above = [other for other in ontology.above(name) if other != EVERY_VERB]
        found += [(node, f"<{RDFS}subPropertyOf>", f"<{WM}{other}>") for other in above]
        found += [(node, TYPE, f"<{OWL}TransitiveProperty>")] if axioms.transitive else []
        found += [(node, f"<{WM}subjectClass>", class_term(other)) for other in axioms.subjects]
        found += [(node, f"<{WM}objectClass>", class_term(other)) for other in axioms.objects]
        if axioms.inverse:
            found += [(node, f"<{OWL}inverseOf>", inverse), (inverse, f"<{OWL}inverseOf>", node)]
            found.append((inverse, TYPE, f"<{OWL}ObjectProperty>"))
    return "".join(f"{' '.join(triple)} .\n" for triple in dict.fromkeys(found))


def turtle_with(ontology: Ontology) -> str:
    """The shipped ontology, and all that was added to it."""
    return turtle() + "".join(map(verb_triples, added(ontology.verbs.values()))) + extension_triples(ontology)


def added(verbs: Iterable[Verb]) -> list[Verb]:
    return sorted(verb for verb in verbs if verb != BUILT_IN.get(verb.name))


def verb_triples(verb: Verb) -> str:
    pairs = [
        (TYPE, f"<{OWL}ObjectProperty>"),
        (TYPE, f"<{WM}Verb>"),
        (f"<{RDFS}label>", terms.text(verb.name.replace("_", " "))),
        (f"<{SKOS}definition>", terms.text(verb.definition or default_definition(verb.name))),
        (f"<{RDFS}subPropertyOf>", f"<{WM}relation>"),
        *((f"<{WM}domainKind>", f"<{CLASSES[kind]}>") for kind in verb.domain),
        *((f"<{WM}rangeKind>", f"<{CLASSES[kind]}>") for kind in verb.range),
    ]
    return "".join(f"<{WM}{verb.name}> {property_} {value} .\n" for property_, value in pairs)


def default_definition(name: str) -> str:
    return f"The subject {name.replace('_', ' ')} the object."
