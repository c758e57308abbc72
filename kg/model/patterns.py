"""Which names the patterns of a rule or a class cover."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from kg.model import names
from kg.model.globs import at_or_below

Test = Callable[[str], bool]
Classes = Mapping[str, Sequence["Patterns"]]  # by `wm:NAME`, the lists that cover a class's members
BOUNDARIES = "/.:@"


class Pattern:
    """A class, a glob, a path, or whole parts of a name. `is_path` says if text names a file or a folder.

    With no `members`, `glob`, `path` or `name` it covers everything. One with the last two is a path that
    also covers outside names: a folder called `redis` must not hide the package of that name from a rule.
    """

    def __init__(self, text: str, is_path: Test, classes: Classes | None = None) -> None:
        self.text = text
        self.members = members = classes.get(text) if classes else None
        bare = text.removeprefix("./").strip("/")
        anchored = text.startswith(("./", "/"))
        self.glob = self.path = self.name = ""
        self.under = ""  # the file or folder that holds all the files it covers, where that is known
        self.covers: Test
        if members is not None:
            self.covers = lambda name: any(patterns.covers(name) for patterns in members)
        elif bare in ("", "."):
            self.covers = lambda name: True
        elif "*" in bare:
            floats = not anchored and (bare[0] == "@" or ("/" not in bare and "::" not in bare))
            self.glob = _as_path(f"**/{bare}" if floats else bare)
            matches = at_or_below(self.glob)
            self.covers = lambda name: matches(_as_path(name))
            self.under = "" if floats else names.file_of(bare.partition("*")[0].rpartition("/")[0])
        elif anchored or text.endswith("/"):
            self.path, self.covers, self.under = bare, _path(bare), names.file_of(bare)
        elif is_path(bare):
            self.path, self.name, self.under = bare, bare, names.file_of(bare)
            inside, outside = _path(bare), _whole_parts(bare)
            self.covers = lambda name: inside(name) or (_is_outside(name, is_path, outside))
        else:
            self.name, self.covers = bare, _whole_parts(bare)

    @property
    def module(self) -> str:
        """The standard module that it would name, or ""."""
        if self.path or not self.name or names.is_package(self.name):
            return ""
        spelled = spellings_of(self.name)
        return spelled.local if names.is_standard(spelled.outside) else names.standard(spelled.outside).name


class Patterns:
    """A list of patterns. One that begins with `!` takes names out again; with no other, out of all."""

    def __init__(self, texts: Iterable[str], is_path: Test, classes: Classes | None = None) -> None:
        texts = list(texts)
        self.included = [Pattern(text, is_path, classes) for text in texts if not text.startswith("!")]
        self.excluded = [Pattern(text[1:], is_path, classes) for text in texts if text.startswith("!")]
        self._found: dict[str, int | None] = {}

    def index(self, name: str) -> int | None:
        """Which included pattern is the first to cover the name, or None if the list does not cover it."""
        if name not in self._found:
            found = next((i for i, pattern in enumerate(self.included) if pattern.covers(name)), None)
            found = found if self.included else 0
            is_out = found is not None and any(pattern.covers(name) for pattern in self.excluded)
            self._found[name] = None if is_out else found
        return self._found[name]

    def covers(self, name: str) -> bool:
        return self.index(name) is not None

    def covers_part_of(self, path: str) -> bool:
        """Whether it covers a file, or names a symbol in it."""
        of_classes = (members for pattern in self.included for members in pattern.members or ())
        is_named = any(pattern.under == path for pattern in self.included)
        return self.covers(path) or is_named or any(members.covers_part_of(path) for members in of_classes)

    def may_cover_part_of(self, path: str) -> bool:
        """False only if it can cover neither a file nor any symbol in it."""
        if any(pattern.covers(path) for pattern in self.excluded):
            return False
        return any(not root or path == root or path.startswith(f"{root}/") for root in self.roots())

    def roots(self) -> list[str]:
        """Files and folders that hold every covered file. "" is the whole tree."""
        found = {pattern.under for pattern in self.included}
        return sorted(found) if found and "" not in found else [""]


def _is_outside(name: str, is_path: Test, matches: Test) -> bool:
    """Whether it is a matching name that is not local."""
    if "/" in name:
        return names.is_package(name) and matches(name)
    return matches(name) and not is_path(names.file_of(name))


def _path(path: str) -> Test:
    inside = (f"{path}.",) if "::" in path else (f"{path}/", f"{path}::")
    return lambda name: name == path or name.startswith(inside)


def _as_typed(name: str) -> str:
    """A purl writes npm's `@scope` as `%40scope`."""
    return name.replace("%40", "@") if names.is_package(name) else name


def _dotted(text: str) -> str:
    r"""An outside name as it is stored, however it is written: `std::fs`, `Twig\Loader`, `node:fs`."""
    return text.removeprefix("node:").lstrip("\\:").replace("::", ".").replace("\\", ".")


class Spellings(NamedTuple):
    """A pattern in lower case, as each sort of name would hold it."""

    local: str
    outside: str
    by_ecosystem: dict[str, str]


def spellings_of(text: str) -> Spellings:
    wanted = _as_typed(text).lower()
    by_ecosystem = {
        "pkg:pypi": wanted.replace("_", "-"),
        "pkg:maven": wanted if wanted.startswith("pkg:") else wanted.replace(":", "/"),
    }
    return Spellings(wanted, _dotted(wanted) or wanted, by_ecosystem)


def _whole_parts(text: str) -> Test:
    wanted, dotted, by_ecosystem = spellings_of(text)

    def spelled_for(name: str) -> str:
        if names.is_package(name):
            return by_ecosystem.get(name.partition("/")[0], wanted)
        is_local = "::" in name or ("/" in name and "/" not in wanted)
        return wanted if is_local or wanted in name else dotted

    def covers(name: str) -> bool:
        name = _as_typed(name).lower()
        part = spelled_for(name)
        start = name.find(part)
        while start >= 0:
            end = start + len(part)
            opens = not start or name[start - 1] in BOUNDARIES or part[0] in BOUNDARIES
            if opens and (end == len(name) or name[end] in BOUNDARIES or part[-1] in BOUNDARIES):
                return True
            start = name.find(part, start + 1)
        return False

    return covers


def _as_path(name: str) -> str:
    return _as_typed(name).replace("::", "/").rstrip("/")
