"""What a scan would find in a snapshot if some files had other contents: proposed ones, or earlier ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from kg.checkout.ignoring import folders_above
from kg.checkout.text import Unreadable, read_bytes
from kg.code_graph.edges import Edge, Verbs
from kg.code_graph.graph import CodeGraph
from kg.code_graph.stored import StoredEdges
from kg.model import limits, names
from kg.scan import project, registry
from kg.scan.linking import link_file
from kg.scan.listing import left_out
from kg.scan.parsing import Examined, parse_proposed, unpack
from kg.scan.reader import Parsed
from kg.scan.snapshot import Snapshot
from kg.store.workspace import Workspace

Contents = Mapping[str, bytes | None]  # by path; None for a file that is not there

# In these languages, what a file says has no bearing on which files and packages another imports.
_IMPORTED_BY_PATH = ("python", "javascript", "typescript", "vue", "svelte")
_BETWEEN_FILES = frozenset({"imports", "includes", "references", "depends_on", "owned_by"})


def content_on_disk(workspace: Workspace, path: str) -> bytes | None:
    try:
        return read_bytes(workspace.path_of(path), limits.SOURCE_BYTES)
    except Unreadable:
        return None


class Overlay:
    """The edges of a tree with other contents: stored ones where they still hold, else linked afresh."""

    def __init__(self, snapshot: Snapshot, contents: Contents | None = None) -> None:
        self.snapshot, contents = snapshot, contents or {}
        on_disk = Files(snapshot, {})
        ignored = left_out(snapshot.workspace.root, (path for path in contents if not on_disk.has_file(path)))
        self.contents = {path: content for path, content in contents.items() if path not in ignored}
        self.files = Files(snapshot, self.contents)
        self._project = project.Project(self.files)
        self._stored = StoredEdges(snapshot.workspace.store, scanned_only=True)
        self._linked: dict[str, list[Edge]] = {}
        self._outdated: dict[tuple[str, ...], set[str]] = {}
        self._has_file = cache(self.files.has_file)
        self.graph = CodeGraph(self)

    def content(self, path: str) -> bytes | None:
        if path not in self.contents:
            return content_on_disk(self.snapshot.workspace, path)
        content = self.contents[path]
        return content if content is None or len(content) <= limits.SOURCE_BYTES else None

    def outdated(self, verbs: Verbs) -> set[str]:
        """The files for which the store may hold other edges of these verbs."""
        if (key := tuple(verbs)) not in self._outdated:
            scanned = self.snapshot.cache
            questions = questions_between(scanned, self.files, self.files.differing, verbs)
            self._outdated[key] = {
                *self.files.differing,
                *self.snapshot.unrecorded,
                *scanned.asking(questions),
            }
        return self._outdated[key]

    def redirected_from(self, other: "Overlay", paths: Iterable[str], verbs: Verbs) -> list[str]:
        """The files whose edges may differ between two overlays because of `paths`, the likeliest first."""
        scanned, paths = self.snapshot.cache, list(paths)
        if not (questions := questions_between(other.files, self.files, paths, verbs)):
            return []
        about_neighbours = {question for path in paths for question in project.questions_on_listing(path)}
        # The look-ups of a file that has changed since the scan are not known.
        likeliest = {*self.snapshot.changed, *self.snapshot.unrecorded}
        likeliest |= scanned.asking(questions - about_neighbours)
        if questions & about_neighbours:  # a link may have stopped short, at another file that was missing
            questions |= questions_between(scanned, other.files, other.files.differing, verbs)
        return [*sorted(likeliest), *sorted(scanned.asking(questions) - likeliest)]

    def _fresh_edges(self, path: str, verbs: Verbs) -> list[Edge]:
        if path not in self._linked:
            seen = link_file(path, *self.files.parsed(path), self._project).seen.values()
            self._linked[path] = [
                Edge(
                    subject.name,
                    predicate,
                    object_.name,
                    path,
                    lines[0],
                    bool(detail.get("type_only")),
                    in_tests=bool(detail.get("in_tests")),
                    lazy=bool(detail.get("lazy")),
                )
                for subject, predicate, object_, lines, detail in seen
            ]
        return [edge for edge in self._linked[path] if edge.predicate in verbs]

    def _is_outdated(self, path: str, verbs: Verbs) -> bool:
        # A build that does not prune leaves the facts of deleted files in the store.
        return path in self.files.differing or path in self.outdated(verbs) or not self._has_file(path)

    def edges_in(self, path: str, verbs: Verbs) -> list[Edge]:
        if self._is_outdated(path, verbs):
            return self._fresh_edges(path, verbs)
        return self._stored.edges_in(path, verbs)

    def leaving(self, name: str, verbs: Verbs) -> list[Edge]:
        if not name.endswith("/") and self._is_outdated(path := names.file_of(name), verbs):
            return [edge for edge in self._fresh_edges(path, verbs) if edge.subject == name]
        return self._stored.leaving(name, verbs)

    def edges(self, verbs: Verbs) -> list[Edge]:
        return self._brought_up_to_date(self._stored.edges(verbs), verbs)

    def entering(self, name: str, verbs: Verbs) -> list[Edge]:
        edges = self._brought_up_to_date(self._stored.entering(name, verbs), verbs)
        return [edge for edge in edges if edge.object == name]

    def _brought_up_to_date(self, stored: list[Edge], verbs: Verbs) -> list[Edge]:
        fresh = [edge for path in sorted(self.outdated(verbs)) for edge in self._fresh_edges(path, verbs)]
        return [edge for edge in stored if not self._is_outdated(edge.file, verbs)] + fresh

    def files_under(self, root: str) -> list[str]:
        def belongs(path: str) -> bool:
            return (not root or root in (path, *folders_above(path))) and bool(self.files.parsed(path)[0])

        return self.files.merged(self.snapshot.cache.parsed_under(root), belongs)

    def symbols_in(self, name: str) -> list[str]:
        if (path := names.file_of(name)) not in self.files.differing:
            return self._stored.symbols_in(name)
        symbols = (names.symbol(path, symbol.name).name for symbol in self.files.parsed(path)[1].symbols)
        return [symbol for symbol in symbols if name in (path, symbol) or symbol.startswith(f"{name}.")]


def questions_between(old: project.Tree, new: project.Tree, paths: Iterable[str], verbs: Verbs) -> set[int]:
    """The look-ups that these files answer differently in two trees, where that bears on these verbs."""
    questions: set[int] = set()
    for path in paths:
        is_by_path = registry.reader_for(path) in _IMPORTED_BY_PATH and path.rpartition("/")[2] != "setup.py"
        comes_or_goes = old.has_file(path) != new.has_file(path)
        if comes_or_goes:
            folders = (
                above for above in folders_above(path) if old.has_folder(above) != new.has_folder(above)
            )
            questions |= {*project.questions_on_presence(path), *map(project.question_on_folder, folders)}
        if comes_or_goes or not (is_by_path and _BETWEEN_FILES.issuperset(verbs)):
            questions |= project.questions_on_content(path, old.parsed(path)[1], new.parsed(path)[1])
    return questions


class Files:
    """A project's `Tree`: the cache, under the snapshot's differences, under the given contents or parses."""

    def __init__(
        self, snapshot: Snapshot, contents: Contents, parses: Mapping[str, tuple[str, Parsed]] | None = None
    ) -> None:
        self._snapshot, self._cache, self._contents = snapshot, snapshot.cache, contents
        self._parses = dict(parses or {})
        # For each path that is not as the cache has it, whether a file is there.
        self.differing = dict.fromkeys(snapshot.removed, False) | dict.fromkeys(snapshot.changed, True)
        self.differing |= {path: content is not None for path, content in contents.items()}
        self.differing |= dict.fromkeys(self._parses, True)

    def parsed(self, path: str) -> tuple[str, Parsed]:
        if path not in self.differing:
            return self._cache.parsed(path)
        if path not in self._parses:
            file = self._examined(path) if self.differing[path] else Examined(path, "", "")
            self._parses[path] = file.reader, unpack(file.packed)
        return self._parses[path]

    def _examined(self, path: str) -> Examined:
        if (content := self._contents.get(path)) is None:
            return self._snapshot.examined(path)
        return parse_proposed(path, content, self._snapshot.settings)

    def merged(self, cached: Iterable[str], belongs: Callable[[str], bool]) -> list[str]:
        own = [path for path, is_there in self.differing.items() if is_there and belongs(path)]
        return sorted([*own, *(path for path in cached if path not in self.differing)])

    def root_package(self) -> str:
        return self._cache.root_package()

    def has_file(self, path: str) -> bool:
        return self.differing[path] if path in self.differing else self._cache.has_file(path)

    def has_folder(self, folder: str) -> bool:
        cached = self._cache.files_below(folder, len(self.differing) + 1)
        return not folder or bool(self.merged(cached, lambda path: path.startswith(f"{folder}/")))

    def files_in(self, folder: str) -> Sequence[str]:
        return self.merged(self._cache.files_in(folder), lambda path: path.rpartition("/")[0] == folder)

    def files_named(self, name: str) -> Sequence[str]:
        return self.merged(self._cache.files_named(name), lambda path: path.rpartition("/")[2] == name)

    def all_files(self) -> Sequence[str]:
        return self.merged(self._cache.all_files(), lambda path: True)

    def declaring(self, key: str) -> Sequence[str]:
        return self.merged(self._cache.declaring(key), lambda path: key in self.parsed(path)[1].declares)

    def outline(self, path: str) -> project.Outline:
        return self.parsed(path)[1].outline if path in self.differing else self._cache.outline(path)
