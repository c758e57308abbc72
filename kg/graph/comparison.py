"""Whether the graph holds exactly the given triples."""

from collections.abc import Iterable

from pyoxigraph import RdfFormat, parse

from kg.graph.database import GraphDatabase
from kg.model.words import counted, one_line


def difference(graph: GraphDatabase, pages: Iterable[str]) -> str:
    """Oxigraph normalises literals, so each triple is looked up, not compared as text."""
    expected, missing, example = 0, 0, ""
    for page in pages:
        for quad in parse(page, RdfFormat.N_TRIPLES):
            expected += 1
            if quad not in graph.store:
                missing += 1
                example = example or one_line(str(quad))[:300]
    if missing:
        return f"The graph lacks {counted(missing, 'triple')}, such as {example}"
    extra = sum(1 for _ in graph.quads()) - expected
    return f"The graph has {counted(extra, 'triple')} that the journal does not give." if extra else ""
