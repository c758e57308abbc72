"""Which verbs each walk over the code follows. A verb that should count as a dependency joins here."""

from kg.model.vocabulary import FILE_VERBS

CALL_VERBS = ("calls", "uses")  # of local code, and of an outside name
SYMBOL_VERBS = (*CALL_VERBS, "mentions", "implements", "reads")

__all__ = ["CALL_VERBS", "FILE_VERBS", "SYMBOL_VERBS"]
