"""Which premises hold, kept up as texts change; and the hashes of files' and classes' own lines.

A set that does not hold names one text that it lacks, and is looked at again only when that text returns. So
the work of an edit grows with the number of tests, and not with their history.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from kg.model import names
from kg.model.bits import bits_of, numbers_in, packed, union, unpacked
from kg.model.premises import HOLDS, PremiseSet, is_own_text
from kg.store.database import LIST, Database, listed

HashesNow = Callable[[Iterable[str]], Mapping[str, str]]
_OWN_TEXTS = (
    "SELECT own_text.name, own_text.hash FROM own_text "
    "JOIN entity ON entity.name = file AND entity.hash = file_hash"
)


def holding(state: Database, premise_names: Iterable[str]) -> dict[str, str]:
    query = f"SELECT name FROM premise_set WHERE name IN {LIST} AND lacks = 0"
    return dict.fromkeys(state.column(query, listed(premise_names)), HOLDS)


def files_under(state: Database, premise_names: Iterable[str]) -> set[str]:
    """The files on which these premises now rest."""
    query = f"SELECT texts FROM premise_set WHERE name IN {LIST} AND lacks = 0"
    numbers = numbers_in(union(map(unpacked, state.column(query, listed(premise_names)))))
    texts = state.column(f"SELECT name FROM premise_text WHERE number IN {LIST}", listed(numbers))
    return set(map(names.file_of, texts))


def is_pinned(state: Database, name: str) -> bool:
    query = "SELECT 1 FROM pin WHERE name = ?1 UNION ALL SELECT 1 FROM premise_text WHERE name = ?1 LIMIT 1"
    return bool(state.row(query, name))


def add(state: Database, sets: Sequence[PremiseSet], hashes_now: HashesNow, seq: int) -> list[str]:
    """Returns the names that may have begun to hold."""
    texts = sorted({text for one in sets for text in one.texts})
    state.run_many("INSERT OR IGNORE INTO premise_text (name, hash) VALUES (?, ?)", texts)
    # A row for no version of a file is enough to have scans follow its own lines.
    followed = sorted({names.file_of(name) for name, _ in texts if is_own_text(name)})
    state.run_many("INSERT OR IGNORE INTO own_text VALUES (?, '', '', '')", [(path,) for path in followed])
    unknown = listed(with_unknown_own_texts(state, followed))  # as after an import: the next scan must look
    state.run(f"UPDATE entity SET seq = ? WHERE name IN {LIST}", seq, unknown)
    rows = state.rows(
        f"SELECT name, hash, number FROM premise_text WHERE name IN {LIST}", listed(name for name, _ in texts)
    )
    numbers = {(name, hash_): number for name, hash_, number in rows}
    differing = _differing(rows, hashes_now)
    for one in sets:
        bits = bits_of(map(numbers.__getitem__, one.texts))
        rest = (packed(bits), _lacked(bits, differing))
        state.run_many("REPLACE INTO premise_set VALUES (?, ?, ?)", [(name, *rest) for name in one.names])
    return [name for one in sets for name in one.names]


def follow(state: Database, changed: Collection[str], hashes_now: HashesNow) -> list[str]:
    """After these texts changed. Returns the names that may have begun or ceased to hold."""
    rows = state.rows(f"SELECT name, hash, number FROM premise_text WHERE name IN {LIST}", listed(changed))
    if not rows:
        return []
    differing = _differing(rows, hashes_now)
    returned = [number for _, _, number in rows if not differing >> number & 1]
    query = f"SELECT name, texts, lacks FROM premise_set WHERE lacks IN {LIST}"
    sets = state.rows(query, listed([0, *returned] if differing else returned))
    if waiting := union(unpacked(texts) for _, texts, lacks in sets if lacks):
        query = f"SELECT name, hash, number FROM premise_text WHERE number IN {LIST}"
        differing |= _differing(state.rows(query, listed(numbers_in(waiting))), hashes_now)
    updates = [(_lacked(unpacked(texts), differing), name, texts, lacks) for name, texts, lacks in sets]
    state.run_many(
        "UPDATE premise_set SET lacks = ? WHERE name = ? AND texts = ?",
        [(now, name, texts) for now, name, texts, before in updates if now != before],
    )
    return [name for now, name, _, before in updates if bool(now) != bool(before)]


def _differing(rows: Sequence[tuple[str, str, int]], hashes_now: HashesNow) -> int:
    now = hashes_now({name for name, _, _ in rows})
    return bits_of(number for name, hash_, number in rows if now.get(name) != hash_)


def _lacked(texts: int, differing: int) -> int:
    """The newest text that differs, or 0. Numbers start at 1."""
    return max(0, (texts & differing).bit_length() - 1)


def own_hashes(state: Database, own_names: Iterable[str] | None = None) -> dict[str, str]:
    """As the files are now, where that is known."""
    if own_names is None:
        return dict(state.rows(f"{_OWN_TEXTS} WHERE file_hash != ''"))
    paths = listed({names.file_of(name) for name in own_names})
    return dict(state.rows(f"{_OWN_TEXTS} WHERE file_hash != '' AND file IN {LIST}", paths))


def own_names_in(state: Database, path: str) -> list[str]:
    return state.column("SELECT DISTINCT name FROM own_text WHERE file = ? AND name != ''", path)


def knows_own_texts(state: Database, path: str, file_hash: str) -> bool:
    return bool(state.row("SELECT 1 FROM own_text WHERE file = ? AND file_hash = ? LIMIT 1", path, file_hash))


def with_unknown_own_texts(state: Database, among: Iterable[str] | None) -> dict[str, str]:
    """The hash of each file whose own lines are followed, and are not yet known for that hash."""
    within = f"name IN {LIST}" if among is not None else "name IN (SELECT file FROM own_text)"
    is_known = "SELECT 1 FROM own_text WHERE file = entity.name"
    query = (
        f"SELECT name, hash FROM entity WHERE {within} AND hash != '' "
        f"AND EXISTS ({is_known}) AND NOT EXISTS ({is_known} AND file_hash = entity.hash)"
    )
    return dict(state.rows(query, *([] if among is None else [listed(among)])))


def keep_own_texts(state: Database, path: str, file_hash: str, hashes: Mapping[str, str]) -> None:
    rows = [(path, file_hash, path + rest, hash_) for rest, hash_ in hashes.items()]
    state.run_many("REPLACE INTO own_text VALUES (?, ?, ?, ?)", rows)
