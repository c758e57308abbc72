"""Every kind of rule. A new one is a module here, its query in `queries/rules/`, and a line below."""

from kg.rules.kinds import acyclic, cardinality, disjoint, groups, objects, requires, sparql, text

KINDS = {
    "forbids": objects.FORBIDS,
    "value_set": objects.VALUE_SET,
    "requires": requires.REQUIRES,
    "functional": cardinality.FUNCTIONAL,
    "cardinality": cardinality.CARDINALITY,
    "disjoint": disjoint.DISJOINT,
    "layers": groups.LAYERS,
    "independent": groups.INDEPENDENT,
    "acyclic": acyclic.ACYCLIC,
    "text": text.TEXT,
    "sparql": sparql.SPARQL,
}
