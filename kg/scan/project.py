"""The rest of the tree as a reader's `link` sees it, with every look-up recorded."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Protocol, TypeVar, cast
from zlib import crc32

from kg.checkout.ignoring import folders_above as folders_above
from kg.scan.reader import Parsed

T = TypeVar("T")
Outline = Mapping[str, Any]  # each reader has its own shape
_MOST_REMEMBERED = 100_000  # answers and memos, of about a kilobyte each


class Tree(Protocol):
    """Where a project's answers come from."""

    def root_package(self) -> str: ...
    def has_file(self, path: str) -> bool: ...
    def has_folder(self, folder: str) -> bool: ...
    def files_in(self, folder: str) -> Sequence[str]: ...
    def files_named(self, name: str) -> Sequence[str]: ...
    def all_files(self) -> Sequence[str]: ...
    def outline(self, path: str) -> Outline: ...
    def declaring(self, key: str) -> Sequence[str]: ...
    def parsed(self, path: str) -> tuple[str, Parsed]: ...


def _question(*parts: str) -> int:
    # A collision only links a file again for nothing.
    return crc32("\0".join(parts).encode("utf-8", "surrogatepass"))


def in_folder(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def questions_on_presence(path: str) -> set[int]:
    """The look-ups whose answer may change when a file comes or goes, those about folders aside."""
    return {_question("file", path), *questions_on_listing(path)}


def questions_on_listing(path: str) -> set[int]:
    """The look-ups whose answer lists a file among others."""
    folder, _, name = path.rpartition("/")
    return {_question("in", folder), _question("named", name), _question("all")}


def question_on_folder(folder: str) -> int:
    return _question("folder", folder)


def questions_on_content(path: str, old: Parsed, new: Parsed) -> set[int]:
    """The look-ups whose answer differs between two parses of a file."""
    keys = [key for key in {*old.outline, *new.outline} if old.outline.get(key) != new.outline.get(key)]
    changed = {_question("entry", path, key) for key in keys}
    if list(old.outline.items()) != list(new.outline.items()):
        changed.add(_question("outline", path))
    return changed | {_question("declaring", key) for key in set(old.declares) ^ set(new.declares)}


class Project:
    """Paths run from the repository root, with `/`; the root folder is "". Lists are sorted.

    A reader keeps no answer of its own between files: `memo` is the only cache that replays the
    look-ups behind a result. Answers are shared, and must not be changed.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._asked: set[int] = set()
        self._answers: dict[tuple[str, ...], tuple[int, Any]] = {}
        self._memos: dict[Hashable, tuple[Any, set[int]]] = {}
        # A result that met a cycle depends on where the cycle was entered, so it lasts for one file only.
        self._cyclic_memos: dict[Hashable, tuple[Any, set[int]]] = {}
        self._computing: set[Hashable] = set()
        self._met_cycle = False
        self._room = 0

    def forget_if_large(self) -> bool:
        """Between batches. What one batch needs may be much, and is not worked out again for every next."""
        size = len(self._answers) + len(self._memos)
        self._room = self._room or max(_MOST_REMEMBERED, 4 * size)
        if size <= self._room:
            return False
        self._answers, self._memos, self._room = {}, {}, 0
        return True

    def start_file(self) -> set[int]:
        """Begin one file's link. The returned set fills with the look-ups that it makes."""
        self._asked = set()
        self._cyclic_memos.clear()
        return self._asked

    def _ask(self, key: tuple[str, ...], answer: Callable[..., T]) -> T:
        known = self._answers.get(key)
        if known is None:
            known = self._answers[key] = (_question(*key), answer(*key[1:]))
        self._asked.add(known[0])
        return cast(T, known[1])

    def root_package(self) -> str:
        """The root folder's own name if it is a Python package, else "". A change starts a new cache."""
        return self._ask(("root",), self._tree.root_package)

    def has_file(self, path: str) -> bool:
        """Any listed file counts, whether or not a reader takes it."""
        return self._ask(("file", path), self._tree.has_file)

    def has_folder(self, folder: str) -> bool:
        return self._ask(("folder", folder), self._tree.has_folder)

    def files_in(self, folder: str) -> Sequence[str]:
        """The paths directly in a folder."""
        return self._ask(("in", folder), self._tree.files_in)

    def files_named(self, name: str) -> Sequence[str]:
        """The paths, anywhere, whose last part is `name`."""
        return self._ask(("named", name), self._tree.files_named)

    def all_files(self) -> Sequence[str]:
        """Costly: the file that asks is linked again whenever any file comes or goes."""
        return self._ask(("all",), self._tree.all_files)

    def declaring(self, key: str) -> Sequence[str]:
        """The files that have `key` in their `Parsed.declares`."""
        return self._ask(("declaring", key), self._tree.declaring)

    def entry(self, path: str, key: str) -> Any:
        """One entry of a file's outline, or None. Only a change of that entry calls for a new link."""
        return self._ask(("entry", path, key), self._entry)

    def _entry(self, path: str, key: str) -> Any:
        return self._tree.outline(path).get(key)

    def outline(self, path: str) -> Outline:
        """A whole outline, empty for an unknown file. Prefer `entry`."""
        return self._ask(("outline", path), self._tree.outline)

    def memo(self, key: Hashable, compute: Callable[[], T], on_cycle: T) -> T:
        """`compute()`, once for each key. A computation that needs its own result gets `on_cycle`."""
        known = self._memos.get(key)
        if known is None:
            if key in self._computing:
                self._met_cycle = True
                return on_cycle
            known = self._cyclic_memos.get(key)
            if known is None:
                return self._compute(key, compute)
            self._met_cycle = True
        self._asked |= known[1]
        return cast(T, known[0])

    def _compute(self, key: Hashable, compute: Callable[[], T]) -> T:
        outer_asked, outer_met_cycle = self._asked, self._met_cycle
        self._asked, self._met_cycle = set(), False
        self._computing.add(key)
        try:
            value = compute()
            (self._cyclic_memos if self._met_cycle else self._memos)[key] = (value, self._asked)
            return value
        finally:
            self._computing.discard(key)
            outer_asked |= self._asked
            self._asked, self._met_cycle = outer_asked, outer_met_cycle or self._met_cycle
