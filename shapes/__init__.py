"""The SHACL shapes, installed as `kg.shapes`."""
