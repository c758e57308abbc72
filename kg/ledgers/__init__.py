"""Dead ends, tasks, lineage and proofs: vocabularies in the one graph, on the one write path."""
