"""Every kind of rule. A new one is a module here, its query in `queries/rules/`, and a line below."""

from functools import cache
from importlib import import_module

from kg.rules.kinds.kind import Kind

# The module and the name of each. A hook loads only the kinds that are in use.
KINDS = {
    "forbids": "objects.FORBIDS",
    "value_set": "objects.VALUE_SET",
    "requires": "requires.REQUIRES",
    "functional": "cardinality.FUNCTIONAL",
    "cardinality": "cardinality.CARDINALITY",
    "disjoint": "disjoint.DISJOINT",
    "layers": "groups.LAYERS",
    "independent": "groups.INDEPENDENT",
    "acyclic": "acyclic.ACYCLIC",
    "text": "text.TEXT",
    "sparql": "sparql.SPARQL",
}


@cache
def kind_named(name: str) -> Kind:
    module, _, attribute = KINDS[name].partition(".")
    found: Kind = getattr(import_module(f"{__name__}.{module}"), attribute)
    return found
