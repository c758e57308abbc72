"""The named SPARQL queries, installed as `kg.queries`."""
