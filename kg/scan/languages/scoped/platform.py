"""What differs between platforms: which files see each other, and where outside names come from."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from kg.model.names import Ref
from kg.scan.languages.scoped.found import Member
from kg.scan.languages.scoped.records import Import, Step
from kg.scan.project import Project
from kg.scan.reader import Edges


class Origin(Enum):
    """Where a name that is no package's comes from."""

    STANDARD = "standard"
    LOCAL = "local"
    UNKNOWN = "unknown"


class Home(NamedTuple):
    """A file that defines a top-level name, and the name that it has there."""

    path: str
    name: str


def words_in(text: str) -> frozenset[str]:
    return frozenset(text.split())


def nearest(path: str, others: Sequence[str]) -> list[str]:
    """The files that share the most leading folders with `path`."""
    folders = path.split("/")[:-1]

    def shared(other: str) -> int:
        pairs = zip(folders, other.split("/")[:-1], strict=False)
        return next((i for i, (a, b) in enumerate(pairs) if a != b), min(len(folders), other.count("/")))

    most = max(map(shared, others), default=0)
    return [other for other in others if shared(other) == most]


class Platform:
    """The answers that suit most languages. Each platform overrides what it does otherwise."""

    name = ""  # also that of its table of frameworks
    types_import = True  # naming another file's type is an import

    def sees(self, project: Project, path: str, other: str, full_name: str) -> bool:
        """Whether code in `path` can name what `other` defines."""
        return True

    def homes(self, project: Project, path: str, full_name: str) -> list[Home]:
        """Where a top-level name is defined, among the other files that `path` can see."""
        files = project.declaring(f"{self.name}:{full_name}")
        seen = (other for other in files if other != path and self.sees(project, path, other, full_name))
        return [Home(other, full_name) for other in seen]

    def file_edges(self, project: Project, path: str, step: Step) -> Edges:
        """The edge to a file that the code names by its path, in a language that does so."""
        raise NotImplementedError

    def unit(self, project: Project, path: str) -> str:
        """What a file is compiled into. The parts of a partial type share it."""
        return ""

    def shared_imports(self, project: Project, path: str) -> Sequence[Import]:
        """The imports that a file has without writing them."""
        return ()

    def origin(self, project: Project, path: str, dotted: str, local: bool) -> Ref | Origin:
        """Where an imported name comes from. `local` says that the repository has its namespace."""
        return Origin.UNKNOWN

    def namespace_of(self, dotted: str) -> str:
        """The namespace that an imported type or member is in."""
        return dotted.rpartition(".")[0]

    def unimported(self, project: Project, path: str, dotted: str, is_type: bool) -> str:
        """The outside name that is meant by one that no import explains, or "" if it may be anything."""
        return dotted if is_type or dotted[:1].isupper() else ""

    def synonyms(self, step: Step) -> list[Step]:
        """Other spellings of a member, as another language or a framework defines it."""
        return []

    def synonym(self, found: Member, is_same_language: bool) -> Member | None:
        """What a member that was found by another spelling stands for."""
        return None if is_same_language else found

    def bodies(self, project: Project, path: str, declared_in: str, full_name: str) -> list[Ref]:
        """The definitions of a function that was found as a bare declaration."""
        return []
