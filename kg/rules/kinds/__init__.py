"""Every kind of rule. A new one is a class here, its query in `queries/rules/`, and a line below."""

from kg.rules.kinds import acyclic, cardinality, disjoint, groups, objects, on_graph, requires, text
from kg.rules.kinds.kind import Kind

KINDS: dict[str, Kind] = {
    "forbids": objects.Forbids(),
    "value_set": objects.ValueSet(),
    "requires": requires.Requires(),
    "functional": cardinality.Functional(),
    "cardinality": cardinality.Cardinality(),
    "disjoint": disjoint.Disjoint(),
    "layers": groups.Layers(),
    "independent": groups.Independent(),
    "acyclic": acyclic.Acyclic(),
    "text": text.Text(),
    "sparql": on_graph.Sparql(),
    "shacl": on_graph.Shacl(),
}
