"""The OWL vocabularies, installed as `kg.ontology`."""
