"""What a file offers to others, and which of its symbols a change removed, renamed or moved."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple

from kg.checkout.text import decode
from kg.model import names
from kg.model.events import Json
from kg.review.fitting import Signature, takes_all
from kg.review.sources import source_of
from kg.scan import registry
from kg.scan.cache import ScanCache
from kg.scan.marks import Settings
from kg.scan.overlay import content_on_disk
from kg.scan.parsing import parse_proposed, unpack
from kg.scan.project import Outline
from kg.scan.reader import Parsed
from kg.store.workspace import Workspace

STARS = ("*", "stars")  # in the outlines of Python and of JavaScript: the modules whose every name it has


class Defined(NamedTuple):
    form: str
    body_hash: str
    length: int  # in lines


class Surface(NamedTuple):
    """It holds names and counts and none of the file's text, so it may be kept between turns."""

    reader: str
    symbols: dict[str, Defined]  # by qualified name
    outline: Outline
    declares: list[str]
    signatures: dict[str, list[Signature]]
    top_names: list[str]

    @property
    def is_whole(self) -> bool:
        """False if the file could not be parsed, and so nothing is certain of it."""
        return bool(self.reader)

    def passes_on_less(self, now: "Surface") -> bool:
        """Whether it may have lost an export that is none of its own symbols."""
        has_other_stars = any(
            key in self.outline and self.outline[key] != now.outline.get(key) for key in STARS
        )
        return has_other_stars or any(key.startswith("export:") for key in self.outline.keys() - now.outline)

    def is_within(self, now: "Surface | None") -> bool:
        """Whether a later version still offers all that this one did."""
        if now is None or self.passes_on_less(now):
            return False
        has_names = self.symbols.keys() <= now.symbols.keys() and {*self.top_names} <= {*now.top_names}
        return has_names and all(
            takes_all(now.signatures.get(key, ()), old) for key, old in self.signatures.items()
        )

    @staticmethod
    def from_json(data: Json) -> "Surface":
        symbols = {name: Defined(*row) for name, row in data["symbols"].items()}
        signatures = {name: [Signature(*row) for row in rows] for name, rows in data["signatures"].items()}
        return Surface(**data)._replace(symbols=symbols, signatures=signatures)


Surfaces = Mapping[str, Surface | None]  # by path; None for a file that is not there


def is_code(path: str) -> bool:
    """A scan skips a path that holds `::`."""
    return "::" not in path and registry.is_code(path)


def surface_of(path: str, content: bytes | None, settings: Settings) -> Surface | None:
    if content is None:
        return None
    examined = parse_proposed(path, content, settings)
    return _surface(path, content, "" if examined.problem else examined.reader, unpack(examined.packed))


def as_scanned(workspace: Workspace, cache: ScanCache, paths: Iterable[str]) -> Surfaces:
    """Of files on disk that a scan has just parsed."""
    partial = {skipped.path for skipped in cache.problems()}
    found: dict[str, Surface | None] = dict.fromkeys(paths)
    for path in filter(cache.has_file, found):
        reader, parsed = cache.parsed(path)
        found[path] = _surface(
            path, content_on_disk(workspace, path), "" if path in partial else reader, parsed
        )
    return found


def _surface(path: str, content: bytes | None, reader: str, parsed: Parsed) -> Surface:
    if not reader or content is None:
        return Surface("", {}, {}, [], {}, [])
    source = source_of(reader, path, decode(content))
    return Surface(
        reader,
        {one.name: Defined(one.form, one.body_hash, one.end_line - one.line) for one in parsed.symbols},
        parsed.outline,
        list(parsed.declares),
        source.definitions.signatures if source else {},
        sorted(source.definitions.top_names) if source else [],
    )


def _only_in(these: Surfaces, others: Surfaces) -> dict[str, Defined]:
    return {
        names.symbol(path, name).name: defined
        for path, surface in these.items()
        for name, defined in (surface.symbols.items() if surface else ())
        if (other := others[path]) is None or name not in other.symbols
    }


def qualified(name: str) -> str:
    return name.partition("::")[2]


def own_name(name: str) -> str:
    return qualified(name).rpartition(".")[2]


def owner_of(name: str) -> str:
    """The symbol that holds a member; "" for one of the top level."""
    return name.rpartition(".")[0] if "." in qualified(name) else ""


class Fates:
    """What became of the symbols and files that are gone."""

    def __init__(self, old: Surfaces, new: Surfaces) -> None:
        self.gone, self._appeared = _only_in(old, new), _only_in(new, old)
        self.successors: dict[str, str] = {}  # of symbols and of files
        self._pair(lambda name, one: (qualified(name), one.body_hash))
        self._pair(lambda name, one: (qualified(name), one.form))
        self._pair(lambda name, one: (owner_of(name) or names.file_of(name), one.body_hash))
        self._pair(lambda name, one: one.body_hash if one.length else name)
        self._pair(lambda name, one: (owner_of(name) or names.file_of(name), one.form, one.length))
        arrived = [path for path in new if old[path] is None]
        for path in (path for path in old if new[path] is None):
            heirs = {names.file_of(to) for name, to in self.successors.items() if names.file_of(name) == path}
            namesakes = {other for other in arrived if other.rpartition("/")[2] == path.rpartition("/")[2]}
            if len(found := heirs.intersection(arrived) or namesakes) == 1:
                self.successors[path] = found.pop()

    def _pair(self, key: Callable[[str, Defined], Hashable]) -> None:
        sides: dict[Hashable, tuple[list[str], list[str]]] = {}
        taken = {*self.successors, *self.successors.values()}
        for side, symbols in enumerate((self.gone, self._appeared)):
            for name in symbols.keys() - taken:
                sides.setdefault(key(name, symbols[name]), ([], []))[side].append(name)
        self.successors |= {was[0]: now[0] for was, now in sides.values() if len(was) == len(now) == 1}

    def is_renamed(self, name: str) -> bool:
        """Whether its very body is there under another name."""
        to = self.successors.get(name, name)
        return own_name(to) != own_name(name) and self._appeared[to].body_hash == self.gone[name].body_hash

    def is_moved(self, name: str) -> bool:
        return name in self.successors and qualified(self.successors[name]) == qualified(name)

    def of(self, name: str) -> str:
        """In words that follow the name."""
        if "::" in name and name not in self.gone:
            return "is no longer exported"
        if (to := self.successors.get(name)) is None:
            return "was removed"
        if self.is_moved(name):
            return f"was moved to {names.file_of(to)}"
        shown = qualified(to) if names.file_of(to) == names.file_of(name) else to
        return f"was renamed to {shown}" if self.is_renamed(name) else f"was removed ({shown} is new)"
