"""Names, vocabulary, claims, evidence, confidence and events. Pure: no I/O."""
