"""A team's own OWL file, as tables for `kg.toml`. It is not trusted: nothing is fetched or run."""

import os
import re
from collections.abc import Callable, Iterator

from pyoxigraph import RdfFormat, parse

from kg.checkout import text
from kg.checkout.formats import load_xml
from kg.checkout.git import relative_to
from kg.graph import document, ontology, terms
from kg.graph.document import Document, plain
from kg.graph.terms import OWL, RDF, RDFS, SKOS, TYPE, WM
from kg.model import limits, names
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.ontology import EVERY_VERB, Ontology, kind_or_class
from kg.model.verb_table import RESERVED_TERMS
from kg.model.vocabulary import BUILT_IN
from kg.model.words import some_of

_SUB_PROPERTY, _SUBCLASS, _INVERSE = f"<{RDFS}subPropertyOf>", f"<{RDFS}subClassOf>", f"<{OWL}inverseOf>"
_TRANSITIVE = f"<{OWL}TransitiveProperty>"
_VERB_TYPES = {f"<{OWL}ObjectProperty>", f"<{RDF}Property>", f"<{WM}Verb>", _TRANSITIVE}
_CLASS_TYPES = {f"<{OWL}Class>", f"<{RDFS}Class>"}
_VALUE_TYPES = {f"<{OWL}DatatypeProperty>", f"<{OWL}AnnotationProperty>"}
_OWL_SIDES = (f"<{RDFS}domain>", f"<{RDFS}range>")
_UNION, _THING = f"<{OWL}unionOf>", f"<{OWL}Thing>"
_MEMBERS = f"<{WM}memberPattern>"
_DEFINITIONS = (f"<{SKOS}definition>", f"<{RDFS}comment>")
_MOST_PARENTS = 50  # that are asked for a domain or a range; parents may run in a circle
_SIDES = {  # the first property that is there counts
    "domain": (f"<{WM}subjectClass>", f"<{WM}domainKind>", f"<{RDFS}domain>"),
    "range": (f"<{WM}objectClass>", f"<{WM}rangeKind>", f"<{RDFS}range>"),
}
_UNDERSTOOD = {TYPE, _SUB_PROPERTY, _SUBCLASS, _INVERSE, _MEMBERS, f"<{RDFS}label>", *_DEFINITIONS}
_UNDERSTOOD |= {*_VERB_TYPES, *_CLASS_TYPES, *_SIDES["domain"], *_SIDES["range"]}


def tables_in(root: str, path: str, known: Ontology, warn: Callable[[str], None]) -> dict[str, list[Json]]:
    """The `verb` and `class` tables that say what the file says."""
    data, shown = _read(root, path), os.path.basename(path)
    if data.subjects_by_object(f"<{OWL}imports>"):
        raise Refused("bad_rdf", f"{shown} has owl:imports, which kg never follows. Load each file itself.")
    shipped = {f"<{WM}{name}>" for name in (*RESERVED_TERMS.split(), *BUILT_IN)}
    own = [node for node in data.nodes if node.startswith("<") and node not in shipped]
    classes = [node for node in own if _is_a(data, node, _CLASS_TYPES, _SUBCLASS)]
    properties = [
        node
        for node in own
        if _is_a(data, node, _VERB_TYPES, _SUB_PROPERTY, _INVERSE) and not _holds_values(data, node)
    ]
    verbs = _stated(data, properties)
    if not classes and not verbs:
        raise Refused("bad_rdf", f"{shown} declares no new owl:ObjectProperty or owl:Class.")
    if len(classes) + len(verbs) > limits.LOADED_TERMS:
        raise Refused("too_large", f"An ontology may declare {limits.LOADED_TERMS:,} verbs and classes.")
    by_name: dict[str, str] = {}
    for node in (*classes, *verbs):
        name = _verb_name(node) if node in verbs else _local(node)
        if by_name.setdefault(name, node) != node:
            raise Refused("ontology_violation", f"{by_name[name]} and {node} would both be wm:{name}.")
    for warning in _left_out(data, [*classes, *verbs], shipped):
        warn(warning)
    rest = set(own).difference(classes, properties, data.instances(f"<{OWL}Ontology>"))
    if others := sorted(_local(node) for node in rest if not _is_kgs_own(node)):
        warn(f"kg takes only classes and object properties, and left out {some_of(others)}.")
    return {
        "class": [_class_table(data, node) for node in classes],
        "verb": [_verb_table(data, node, known) for node in verbs],
    }


def _is_kgs_own(node: str) -> bool:
    """Of a vocabulary that kg's own ontology describes, which a file exported from it repeats."""
    return plain(node).startswith(tuple(terms.PREFIXES.values()))


def _holds_values(data: Document, node: str) -> bool:
    """Its objects are text or numbers, and a verb's are entities."""
    ranges = data.values(node, f"<{RDFS}range>")
    is_literal = any(one.startswith((f"<{terms.PREFIXES['xsd']}", f"<{RDFS}Literal>")) for one in ranges)
    return is_literal or _is_a(data, node, _VALUE_TYPES)


def _what_it_is(data: Document, unnamed: str) -> set[str]:
    """An expression's type, as `owl:Restriction`; else its operator, as `owl:intersectionOf`."""
    return set(data.values(unnamed, TYPE)) - _CLASS_TYPES or data.nodes.get(unnamed, {}).keys() - {TYPE}


def _left_out(data: Document, own: list[str], shipped: set[str]) -> Iterator[str]:
    for node in own:
        unused = {*data.nodes[node], *data.values(node, TYPE)} - _UNDERSTOOD
        for property_ in (_SUBCLASS, _SUB_PROPERTY, *_OWL_SIDES):
            for unnamed in (one for one in data.values(node, property_) if not one.startswith("<")):
                if property_ not in _OWL_SIDES or not data.values(unnamed, _UNION):
                    unused.update(_what_it_is(data, unnamed))
            if property_ in _OWL_SIDES and len(data.values(node, property_)) > 1:
                side = terms.compact(plain(property_))
                yield f"{_local(node)}: in OWL each {side} must hold. In kg any one of them will do."
        if named := [terms.compact(plain(term)) for term in sorted(unused)]:
            yield f"{_local(node)}: kg cannot use {some_of(named)}."
    as_shipped = document.from_pages([ontology.turtle()], RdfFormat.TURTLE)
    for node in sorted(shipped & data.nodes.keys()):
        for property_ in (TYPE, _SUB_PROPERTY, _SUBCLASS, _INVERSE):
            if new := set(data.values(node, property_)) - set(as_shipped.values(node, property_)):
                said_of_it = f"{terms.compact(plain(property_))} {terms.compact(plain(min(new)))}"
                yield f"wm:{_local(node)} is built in, so kg cannot use {said_of_it}."


def _read(root: str, path: str) -> Document:
    if relative_to(root, os.path.realpath(path)) is None:
        raise Refused("unreadable_file", f"{path} lies outside the repository. Copy it in first.")
    content = text.read_text(path, limits.SOURCE_BYTES)
    if not content.lstrip().startswith(("<?xml", "<rdf:RDF", "<!--", "<!DOCTYPE")):
        return document.from_text(path, content)
    if "<!DOCTYPE" in content.upper():  # its entities could expand without end
        raise Refused("bad_rdf", f"{path} has a DOCTYPE, which kg does not read. Save it as Turtle.")
    try:
        # The parser of RDF/XML takes a file that is cut short, and none that declares another encoding.
        if load_xml(content).tag == "Ontology" and "rdf:about" not in content:
            raise Refused("bad_rdf", f"{path} is OWL/XML, which is not RDF. Save it as Turtle or RDF/XML.")
        undeclared = re.sub(r"\A\s*<\?xml[^>]*\?>", "", content)
        return Document(parse(undeclared, RdfFormat.RDF_XML, base_iri="urn:loaded:"))
    except (SyntaxError, text.Unreadable) as error:
        raise Refused("bad_rdf", f"{path} is not RDF/XML: {str(error)[:300]}") from None


def _is_a(data: Document, node: str, types: set[str], *properties: str) -> bool:
    return not types.isdisjoint(data.values(node, TYPE)) or any(data.values(node, p) for p in properties)


def _inverses(data: Document, node: str) -> list[str]:
    either_way = (*data.values(node, _INVERSE), *data.subjects_by_object(_INVERSE).get(node, ()))
    return [one for one in either_way if one.startswith("<")]


def _stated(data: Document, properties: list[str]) -> list[str]:
    """Of two inverses, facts are stated with the one of which more is said."""
    chosen: list[str] = []
    for node in sorted(properties, key=lambda node: -len(data.nodes[node].keys() - {_INVERSE})):
        if not any(other in chosen for other in _inverses(data, node)):
            chosen.append(node)
    return [node for node in properties if node in chosen]


def _local(node: str) -> str:
    return re.split("[#/:]", plain(node))[-1]


def _verb_name(node: str) -> str:
    """`sendsTo` is the verb `sends_to`. kg's own groups keep their spelling."""
    if node.startswith(f"<{WM}") and _local(node) in RESERVED_TERMS.split():
        return _local(node)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|-", "_", _local(node)).lower()


def _definition(data: Document, node: str) -> str:
    """In English, if the file has it so."""
    stated = [value for property_ in _DEFINITIONS for value in data.values(node, property_) if plain(value)]
    return plain(min(stated, key=lambda value: bool(re.search(r'"@(?!en\b)[\w-]+$', value)), default=""))


def _named_classes(data: Document, nodes: list[str]) -> Iterator[str]:
    for node in nodes:
        if node.startswith("<"):
            yield from names.KINDS if node in (f"<{WM}Entity>", _THING) else [_local(node)]
        cell, seen = data.value(node, _UNION), set()
        while (first := data.value(cell, f"<{RDF}first>")) and cell not in seen:
            seen.add(cell)
            yield _local(first)
            cell = data.value(cell, f"<{RDF}rest>")


def _class_table(data: Document, node: str) -> Json:
    parents = [
        parent for parent in data.values(node, _SUBCLASS) if parent.startswith("<") and parent != _THING
    ]
    further = {above for parent in parents for above in data.values(parent, _SUBCLASS)}
    nearest = [_local(parent) for parent in parents if parent not in further]
    if len(nearest) != 1:
        advice = "such as wm:Symbol, wm:File or another of your classes"
        raise Refused("ontology_violation", f"{_local(node)} needs one rdfs:subClassOf, {advice}.")
    members = list(map(plain, data.values(node, _MEMBERS)))
    table = {"name": _local(node), "parent": kind_or_class(nearest[0], ()), "members": members}
    return table | {"definition": _definition(data, node)}


def _stated_side(data: Document, node: str, key: str) -> list[str]:
    stated = next(filter(None, (data.values(node, property_) for property_ in _SIDES[key])), [])
    return [kind_or_class(name, ()) for name in _named_classes(data, stated)]


def _side(data: Document, node: str, key: str, known: Ontology) -> list[str]:
    """As in OWL, a verb with no domain or range of its own has its inverse's other one, or a parent's."""
    opposite, upwards = "range" if key == "domain" else "domain", [node]
    for one in upwards:
        of_inverses = (_stated_side(data, inverse, opposite) for inverse in _inverses(data, one))
        if side := _stated_side(data, one, key) or next(filter(None, of_inverses), []):
            return side
        if one != node and _verb_name(one) in known.verbs:
            return list(dict(zip(_SIDES, known.sides(_verb_name(one)), strict=True))[key])
        upwards += data.values(one, _SUB_PROPERTY)[: _MOST_PARENTS - len(upwards)]
    return list(names.KINDS)


def _verb_table(data: Document, node: str, known: Ontology) -> Json:
    table: Json = {"name": _verb_name(node)} | {key: _side(data, node, key, known) for key in _SIDES}
    named = (one for one in data.values(node, _SUB_PROPERTY) if one.startswith("<"))
    parents = [_verb_name(one) for one in named if not one.startswith(f"<{OWL}")]
    return table | {
        "parent": [parent for parent in parents if parent != EVERY_VERB],
        "inverse": next(map(_local, _inverses(data, node)), ""),
        "transitive": _TRANSITIVE in data.values(node, TYPE),
        "definition": _definition(data, node),
    }
