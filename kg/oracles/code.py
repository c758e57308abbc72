"""The scanned code by line: which function a line belongs to, and which facts are seen on it."""

from functools import cached_property
from typing import NamedTuple

from kg.model import names
from kg.model.claims import Entity
from kg.oracles import statements
from kg.oracles.paths import Tree
from kg.oracles.report import bits_of, span
from kg.store.state import State, line_numbers, loaded

_FUNCTIONS = ("function", "method")


class Site(NamedTuple):
    """A `calls` or `uses` fact, and the lines on which it is seen."""

    id: str
    subject: str
    predicate: str
    object: str
    lines: int


class FileCode:
    def __init__(self, state: State, tree: Tree, path: str) -> None:
        self.path, self._tree = path, tree
        self.symbols = {symbol.name: symbol for symbol in state.symbols_in(path)}
        self.functions: dict[str, int] = {}  # each one's own lines, without those of the symbols within it
        self._in_functions = taken = 0
        for symbol in sorted(self.symbols.values(), key=lambda symbol: symbol.end_line - symbol.line):
            lines = span(symbol.line, symbol.end_line)
            if symbol.form in _FUNCTIONS:
                self.functions[symbol.name] = lines & ~taken
                self._in_functions |= lines & ~taken
            taken |= lines
        self.sites: dict[str, list[Site]] = {}  # by subject
        self.imports: dict[str, str] = {}  # the fact's id, by what is imported at run time
        for id_, subject, predicate, object_, numbers, detail in state.rows(
            "SELECT id, subject, predicate, object, lines, detail FROM sighting JOIN claim ON id = claim "
            "WHERE file = ? AND live AND predicate IN ('calls', 'uses', 'imports')",
            path,
        ):
            if predicate != "imports":
                site = Site(id_, subject, predicate, object_, bits_of(line_numbers(numbers)))
                self.sites.setdefault(subject, []).append(site)
            elif not loaded(detail).get("type_only"):
                self.imports[object_] = id_

    def ran_top_level(self, ran: int) -> bool:
        return bool(ran & ~self._in_functions & ~1)

    def in_bodies(self, ran: int, entered: int, *, imports_apart: bool) -> int:
        """The lines that show a function at work, not only being defined."""
        if imports_apart and not self.ran_top_level(ran):
            return ran
        bodies = ran & self._in_functions & ~self._headers
        # coverage.py takes a one-line function's definition for a call of it.
        for symbol in () if self.path.endswith(".py") else self.one_liners:
            if entered >> symbol.line & 1:
                bodies |= ran & self.functions[symbol.name]
        return bodies

    @cached_property
    def one_liners(self) -> list[Entity]:
        """Functions whose whole body is on a line that also runs when they are defined."""
        return [self.symbols[name] for name, lines in self.functions.items() if not lines & ~self._headers]

    @cached_property
    def _headers(self) -> int:
        source = self._tree.text_of(self.path).split("\n")
        headers = 0
        for symbol in (self.symbols[name] for name in self.functions):
            if self.path.endswith(".py"):
                headers |= self._python_headers(source, symbol)
            else:
                opens_there = "{" in "".join(source[symbol.body_line - 1 : symbol.body_line])
                headers |= span(symbol.line, max(symbol.line, symbol.body_line - (not opens_there)))
        return headers

    def _python_headers(self, source: list[str], symbol: Entity) -> int:
        """Overloads and a property's setter share one symbol, so it may hold several `def`s."""
        headers, own_indent = 0, None
        for number, line in enumerate(source[symbol.line - 1 : symbol.end_line], symbol.line):
            indent = len(line) - len(line.lstrip())
            own_indent = indent if own_indent is None else own_indent
            if line.strip() and indent <= own_indent and not headers >> number & 1:
                is_definition = line.lstrip().startswith(("def ", "async def ", "@"))
                last = statements.last_line(self.path, source, number) if is_definition else number
                headers |= span(number, min(last, symbol.end_line))
        return headers


class Code:
    """Loads each file when it is first asked for."""

    def __init__(self, state: State, root: str) -> None:
        self.state = state
        self._tree = Tree(root, ())
        self._files: dict[str, FileCode] = {}
        self.hashes: dict[str, str] = dict(state.rows("SELECT name, hash FROM entity WHERE hash != ''"))

    def __getitem__(self, path: str) -> FileCode:
        if path not in self._files:
            self._files[path] = FileCode(self.state, self._tree, path)
        return self._files[path]

    def symbol(self, name: str) -> Entity | None:
        return self[names.file_of(name)].symbols.get(name)

    def pin(self, *entity_names: str) -> dict[str, str]:
        return {name: self.hashes[name] for name in entity_names if name in self.hashes}

    def holder_of(self, test_id: str, file: str, defined: str) -> str:
        """The narrowest entity that holds a test's text: its function, its class or its file."""
        if defined in self.hashes:
            return defined
        parts = test_id.partition("[")[0].split("::")[1:]
        if file.endswith(".go") and parts:
            parts = [parts[0].partition("/")[0]]
        candidates = (f"{file}::{'.'.join(parts[:length])}" for length in range(len(parts), 0, -1))
        return next((name for name in candidates if name in self.hashes), file)
