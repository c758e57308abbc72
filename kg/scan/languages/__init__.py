"""One reader for each programming language."""
