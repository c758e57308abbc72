"""All that a change is certain to have broken."""

from collections.abc import Iterable, Iterator

from kg.code_graph.edges import split_location
from kg.review.assertions import failed_assertions
from kg.review.comparison import Break, Comparison
from kg.review.leftovers import leftovers
from kg.review.misfits import misfits
from kg.review.overrides import failed_overrides

_PLACES_IN_A_LINE = 4


def broken_in(comparison: Comparison) -> list[Break]:
    finders = (leftovers, misfits, failed_assertions, failed_overrides)
    breaks = (one for find in finders for one in find(comparison))
    found = {(one.name, one.location): one for one in breaks}
    return sorted(found.values(), key=lambda one: (one.name, one.reason, split_location(one.location)))


def break_lines(breaks: Iterable[Break]) -> Iterator[str]:
    """Each cause once, with the places to mend. Further places of a cause come after every first line."""
    by_cause: dict[str, dict[str, list[str]]] = {}
    for name, reason, location in breaks:
        path, line = split_location(location)
        by_cause.setdefault(f"{name} {reason}", {}).setdefault(path, []).append(str(line))
    later = []
    for cause, by_file in by_cause.items():
        places = [f"{path}:{','.join(lines)}" for path, lines in by_file.items()]
        for start in range(0, len(places), _PLACES_IN_A_LINE):
            shown = " ".join(places[start : start + _PLACES_IN_A_LINE])
            if start:
                later.append(f"{cause.partition(' ')[0].rpartition('::')[2]} also at {shown}")
            else:
                yield f"{cause}. Mend {shown}"
    yield from later
