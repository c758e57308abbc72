"""Names as IRIs and values as literals. Terms are written as N-Triples, which SPARQL also reads."""

import re
from decimal import Decimal
from json.encoder import encode_basestring

from kg.model import names
from kg.model.records import Field

WM = "urn:world-model:ontology#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
PROV = "http://www.w3.org/ns/prov#"
SH = "http://www.w3.org/ns/shacl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SHAPES = "urn:world-model:shapes#"
ACTOR = "urn:world-model:actor:"
PREFIXES = {"wm": WM, "rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "prov": PROV, "sh": SH, "skos": SKOS}

TYPE = f"<{RDF}type>"
TRUE = f'"true"^^<{XSD}boolean>'
FALSE = f'"false"^^<{XSD}boolean>'
CLASSES = {kind: f"{WM}{kind.capitalize()}" for kind in names.KINDS}

_UNSAFE = re.compile(r"[^A-Za-z0-9._~/:@-]+")
_ESCAPES = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
# A part made of dots alone is left out: parsers would resolve it away.
_PURL = re.compile(r"pkg:[a-z0-9.+-]+(?:/(?!\.\.?(?:/|\Z))(?:[A-Za-z0-9._~:@+-]|%[0-9A-F]{2})+)+")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?", re.ASCII)


def escaped(text: str) -> str:
    return _UNSAFE.sub(lambda run: "%" + run[0].encode("utf-8", "surrogatepass").hex("%").upper(), text)


def unescaped(text: str) -> str:
    return _ESCAPES.sub(lambda run: bytes.fromhex(run[0].replace("%", "")).decode("utf-8", "replace"), text)


class Iris:
    """The IRIs of one repository, each in angle brackets. All are fragments, where `..` is only text."""

    def __init__(self, repository: str) -> None:
        self.repository = repository

    def entity(self, name: str) -> str:
        if names.is_package(name) and _PURL.fullmatch(name):
            return f"<{name}>"
        return f"<{self.repository}#entity/{escaped(name)}>"

    def fact(self, id_: str) -> str:
        return f"<{self.repository}#fact/{id_}>"

    def record(self, id_: str) -> str:
        return f"<{self.repository}#record/{escaped(id_)}>"

    def evidence(self, claim: str, id_: str) -> str:
        return f"<{self.repository}#evidence/{escaped(claim).replace('/', '%2F')}/{escaped(id_)}>"

    def scan(self, path: str) -> str:
        return f"<{self.repository}#scan/{escaped(path)}>"

    def change(self, id_: str) -> str:
        return f"<{self.repository}#change/{id_}>"


def name_in(iri: str) -> str:
    """The entity's name, or the fact's or record's id, that one of our IRIs (with no brackets) stands for."""
    return iri if names.is_package(iri) else unescaped(iri.partition("#")[2].partition("/")[2])


def compact(iri: str) -> str:
    """`wm:imports` for a term in a namespace that has a prefix; any other IRI as it is."""
    namespace, _, local = iri.rpartition("#")
    prefix = next((prefix for prefix, known in PREFIXES.items() if known == f"{namespace}#"), "")
    return f"{prefix}:{local}" if prefix and local.isidentifier() else iri


def property_of(field: Field) -> str:
    """A record field's property, without the namespace."""
    first, *rest = field.name.split("_")
    return field.term or first + "".join(part.capitalize() for part in rest)


def actor(name: str) -> str:
    return f"<{ACTOR}{escaped(name)}>"


def text(value: str) -> str:
    return encode_basestring(value)  # every JSON escape is an N-Triples escape


def integer(value: int) -> str:
    return f'"{value:d}"^^<{XSD}integer>'


def decimal(value: float) -> str:
    return f'"{Decimal(repr(value)):f}"^^<{XSD}decimal>'


def boolean(value: object) -> str:
    return TRUE if value else FALSE


def time(value: str) -> str:
    return f'"{value}"^^<{XSD}dateTime>' if _TIME.fullmatch(value) else text(value)
