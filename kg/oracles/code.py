"""The scanned code by line: which function a line belongs to, and which facts are seen on it."""

import re
from functools import cache, cached_property
from typing import NamedTuple

from kg.code_graph import entities
from kg.model import names
from kg.model.bits import bits_of, numbers_in, span, union
from kg.model.claims import Entity
from kg.model.premises import own_text
from kg.oracles import statements
from kg.oracles.paths import Tree
from kg.scan.own_texts import own_hashes
from kg.store import premises
from kg.store.state import State, line_numbers, loaded

_FUNCTIONS = ("function", "method")
_DEFINITION = re.compile(r"\s*(async\s+def|def|class)\s")


def is_index(path: str) -> bool:
    """Such a file imports in order to export."""
    return path.rpartition("/")[2].startswith(("__init__.py", "index.", "mod.rs", "lib.rs"))


class Site(NamedTuple):
    """A `calls`, `uses` or `mentions` fact, and the lines on which it is seen."""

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
        self._own_lines: dict[str, int] = {}
        self._in_functions = taken = 0
        for symbol in sorted(self.symbols.values(), key=lambda symbol: symbol.end_line - symbol.line):
            lines = span(symbol.line, symbol.end_line)
            if symbol.form in _FUNCTIONS:
                self.functions[symbol.name] = lines & ~taken
                self._in_functions |= lines & ~taken
            self._own_lines[symbol.name] = lines & ~taken
            if symbol.form not in names.VALUE_FORMS:  # `x = lambda: f()` is its file's or its class's code
                taken |= lines
        self.mentions: list[Site] = []
        self.sites: dict[str, list[Site]] = {}  # by subject
        self.imports: dict[str, str] = {}  # the fact's id, by what is imported at run time
        for id_, subject, predicate, object_, numbers, detail in state.rows(
            "SELECT id, subject, predicate, object, lines, detail FROM sighting JOIN claim ON id = claim "
            "WHERE file = ? AND live AND predicate IN ('calls', 'uses', 'mentions', 'imports')",
            path,
        ):
            site = Site(id_, subject, predicate, object_, bits_of(line_numbers(numbers)))
            if predicate == "mentions":
                self.mentions.append(site)
            elif predicate != "imports":
                self.sites.setdefault(subject, []).append(site)
            elif not loaded(detail).get("type_only"):
                self.imports[object_] = id_
        self.every_site = [site for sites in self.sites.values() for site in sites]

    @cached_property
    def source(self) -> list[str]:
        return self._tree.text_of(self.path).split("\n")

    def line(self, number: int) -> str:
        return self.source[number - 1] if 0 < number <= len(self.source) else ""

    def own_lines(self, name: str) -> int:
        """A symbol's lines without those of the code within it; for the file, the lines of no symbol."""
        if name != self.path:
            return self._own_lines.get(name, 0)
        return span(1, len(self.source)) & ~union(self._own_lines.values())

    def own_text(self, name: str) -> str:
        return "\n".join(map(self.line, numbers_in(self.own_lines(name))))

    @cached_property
    def variables(self) -> set[str]:
        return {name for name, symbol in self.symbols.items() if symbol.form == "variable"}

    def owner_at(self, line: int) -> str:
        """The innermost function or class around a line, or else the file."""
        return self._owners.get(line, self.path)

    @cached_property
    def _owners(self) -> dict[int, str]:
        code = (name for name, symbol in self.symbols.items() if symbol.form not in names.VALUE_FORMS)
        return {number: name for name in code for number in numbers_in(self._own_lines[name])}

    def starting_at(self, line: int, short: str) -> str:
        """The function or class of this short name that starts on a line, or is decorated there; or ""."""
        start = line
        if self.line(line).lstrip().startswith("@"):
            following = range(line, len(self.source) + 1)
            start = next((number for number in following if _DEFINITION.match(self.line(number))), line)
        owner = self.owner_at(start)
        return owner if short and owner.endswith((f"::{short}", f".{short}")) else ""

    def sites_at(self, line: int) -> list[Site]:
        return self._sites_by_line.get(line, [])

    @cached_property
    def _sites_by_line(self) -> dict[int, list[Site]]:
        found: dict[int, list[Site]] = {}
        for site in self.every_site:
            for number in numbers_in(site.lines):
                found.setdefault(number, []).append(site)
        return found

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
        source, headers = self.source, 0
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
    """The scanned code that a run is measured against. Loads each file when it is first asked for."""

    def __init__(self, state: State, root: str) -> None:
        self.state = state
        self._tree = Tree(root, ())
        self._files: dict[str, FileCode] = {}
        self.hashes = entities.text_hashes(state) | premises.own_hashes(state)
        self.hashes |= state.text_hashes([names.WHOLE_TREE])
        self.bases_of = cache(state.bases_of)
        self.newly_hashed: set[str] = set()  # the files whose own lines the store does not know yet

    def __getitem__(self, path: str) -> FileCode:
        if path not in self._files:
            self._files[path] = FileCode(self.state, self._tree, path)
        return self._files[path]

    def symbol(self, name: str) -> Entity | None:
        return self[names.file_of(name)].symbols.get(name)

    def is_scanned(self, path: str) -> bool:
        entity = self.state.entity(path)
        return bool(entity and entity.reader)

    def own_or_whole(self, name: str) -> str:
        """The name of a file's or a class's own lines, or else of the symbol's whole text."""
        path = names.file_of(name)
        if own_text(path) not in self.hashes:
            self.hashes |= own_hashes(path, self[path].source, list(self[path].symbols.values()))
            self.newly_hashed.add(path)
        return own_text(name) if own_text(name) in self.hashes else name

    def pin(self, *entity_names: str) -> dict[str, str]:
        return {name: self.hashes[name] for name in entity_names if name in self.hashes}

    def is_python_test(self, function: str) -> bool:
        """Whether a function is a test, by pytest's conventions."""
        if not re.search(r"(^|/)(test_[^/]*|[^/]*_test)\.py::(.*\.)?test\w*$", function):
            return False
        file = self[names.file_of(function)]
        is_fixture = any(site.object == "pytest.fixture" for site in file.sites.get(function, ()))
        return function in file.functions and not is_fixture

    def holder_of(self, test_id: str, file: str, defined: str) -> str:
        """The narrowest entity that holds a test's text: its function, its class or its file."""
        if defined in self.hashes:
            return defined
        parts = test_id.partition("[")[0].split("::")[1:]
        if file.endswith(".go") and parts:
            parts = [parts[0].partition("/")[0]]
        candidates = (f"{file}::{'.'.join(parts[:length])}" for length in range(len(parts), 0, -1))
        return next((name for name in candidates if name in self.hashes), file)
