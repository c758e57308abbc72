"""The ontology as it ships, and the verbs that a team adds to it."""

import os
import re
from collections.abc import Collection, Iterable
from importlib import import_module

from kg.graph import terms
from kg.graph.terms import CLASSES, OWL, RDFS, SKOS, TYPE, WM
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


def paths(wanted: Iterable[str], verbs: Collection[str]) -> dict[str, str]:
    """For each wanted term that is a group of verbs or an inverse, a SPARQL path over stated verbs."""
    stated = turtle()
    inferred = [
        term
        for term in wanted
        if term not in verbs and re.search(rf"(?:subPropertyOf|inverseOf) wm:{re.escape(term)} ", stated)
    ]
    known = triples() + "".join(verb_triples(Verb(name, (), ())) for name in verbs) if inferred else ""
    found = {}
    for term in inferred:
        steps = [
            f"{direction}<{WM}{verb}>"
            for direction, relation in (("", f"{RDFS}subPropertyOf"), ("^", f"{OWL}inverseOf"))
            for verb in sorted(verbs)
            if f"<{WM}{verb}> <{relation}> <{WM}{term}> ." in known
        ]
        if steps:
            found[term] = f"({'|'.join(steps)})"
    return found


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
