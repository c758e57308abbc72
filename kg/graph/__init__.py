"""The RDF view of the store: ontology, projection, SPARQL, shapes and exchange."""
