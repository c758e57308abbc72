"""The rules that today's imports seem to keep. Each is judged afterwards, and may be dropped."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from kg.answers.suggesting.layout import Layout, is_among_tests, is_aside, tests_folder_of
from kg.checkout.ignoring import folders_above
from kg.code_graph.graph import CodeGraph
from kg.code_graph.traversal import neighbours_of, strong_components
from kg.model import names
from kg.model.events import Json
from kg.model.vocabulary import FILE_VERBS
from kg.model.words import counted, some_of
from kg.oracles.runners import is_test_support
from kg.scan import registry

_DEEPEST = 2  # levels of folders that branch
_MOST_PARTS = 24  # in one rule, so that a person can still read it
_FEWEST_FILES = 4
# A file that stands for its folder imports from all of it, and is no sibling of the rest.
_FACADE = r"/(?:__init__|__main__|index|mod|lib|package-info|module-info)\.\w+$"
_TESTS_BESIDE_CODE = ("**/*.test.*", "**/*.spec.*", "**/test_*.py", "**/*_test.py", "**/conftest.py")


class Candidate(NamedTuple):
    table: Json
    reason: str
    guarded: int  # files
    weight: float  # how much more a rule of its sort says than another over as many files

    @property
    def sort(self) -> str:
        return str(self.table.get("predicate", "")) + str(self.table["kind"])


def _named(*parts: str) -> str:
    return "-".join(filter(None, (re.sub(r"\W+", "-", part).strip("-").lower() for part in parts)))


def _short(part: str) -> str:
    """`db` of `src/shop/db/` or of `src/shop/db.py`."""
    last = part.rstrip("/").rpartition("/")[2]
    return last if part.endswith("/") else posixpath.splitext(last)[0]


def _ecosystem(package: str) -> str:
    return package.partition("/")[0]


def _known_as(package: str) -> str:
    """Its last part that tells: a Go module's path may end in `/v2` or `/go`."""
    return _short(re.sub(r"^(pkg:golang/.+?)(?:/go|/v\d+)+$", r"\1", package) + "/")


def _pattern(part: str) -> str:
    """At the root, a bare name would match anywhere."""
    return part if "/" in part else f"./{part}"


class Survey:
    """The product's files, and the imports between them. Tests, examples and vendored code are apart."""

    def __init__(self, graph: CodeGraph, marked: Iterable[str]) -> None:
        self._graph = graph
        code = set(filter(registry.is_code, graph.files_under(""))) - set(marked)
        code = {path for path in code if not is_aside(path)}
        self._tests = sorted(path for path in code if is_test_support(path) or is_among_tests(path))
        self.files = code - set(self._tests)
        self._layout = Layout(sorted(self.files))
        self._imports = [edge for edge in graph.edges(FILE_VERBS) if edge.subject in self.files]

    @cached_property
    def _roots(self) -> list[str]:
        """The few folders that hold the product, or `./` if much of it lies in the root."""
        sizes = self._layout.children.get("", {})
        roots = [top for top, size in sizes.items() if top.endswith("/") and size * 20 >= len(self.files)]
        loose = sum(not top.endswith("/") for top in sizes)
        return ["./"] if loose * 4 > len(self.files) or not roots else list(map(self._narrowed, roots))

    def _narrowed(self, folder: str) -> str:
        while len(children := list(self._layout.children[folder])) == 1 and children[0].endswith("/"):
            folder = children[0]
        return folder

    def _is_within(self, path: str, roots: Sequence[str]) -> bool:
        return "./" in roots or path.startswith(tuple(roots))

    def _tests_within(self, roots: Sequence[str]) -> list[str]:
        """Patterns for the tests in these folders."""
        found = set()
        for path in (path for path in self._tests if self._is_within(path, roots)):
            name, folder = posixpath.basename(path), tests_folder_of(path)
            if folder:
                is_scattered = folder.count("/") > 1 and _short(folder) in ("__tests__", "tests", "testdata")
                found.add(f"**/{_short(folder)}/**" if is_scattered else folder)
            else:
                globs = (*_TESTS_BESIDE_CODE, "**/*_test.go", "**/tests.py")
                found.add(next((glob for glob in globs if fnmatchcase(name, glob[3:])), _pattern(path)))
        return sorted(found)

    def _scope(self, roots: Sequence[str]) -> list[str]:
        """For `from`: these folders, less the tests in them."""
        tops = {path.partition("/")[0] + "/" for path in self._graph.files_under("") if is_aside(path)}
        aside = sorted(top for top in tops if top[0] != ".") if "./" in roots else []
        return [*roots, *(f"!{pattern}" for pattern in (*self._tests_within(roots), *aside))]

    def _less_tests(self, folder: str) -> Json:
        scope = self._scope([folder or "./"])
        return {"from": scope} if len(scope) > 1 else {}

    def candidates(self) -> Iterator[Candidate]:
        yield from self._no_tests()
        yield from self._no_file_cycles()
        yield from self._confined_packages()
        for folder, ties in self._ties().items():
            is_product = folder == "" or self._is_within(folder, self._roots)
            if is_product and self._layout.depth(folder) <= _DEEPEST:
                yield from self._among_siblings(folder, ties)

    def _no_tests(self) -> Iterator[Candidate]:
        # Go's compiler already keeps a test file from the rest.
        if patterns := [text for text in self._tests_within(["./"]) if not text.endswith(".go")]:
            table: Json = {"name": "product-needs-no-tests", "kind": "forbids", "predicate": "imports"}
            table |= {"from": self._scope(self._roots), "patterns": patterns}
            yield Candidate(
                table, "Tests are not shipped, so no other code may need them.", len(self.files), 0.5
            )

    def _no_file_cycles(self) -> Iterator[Candidate]:
        """For all the product, or else for its largest folders that have none."""
        edges = [edge for edge in self._imports if not edge.type_only and not edge.lazy]
        pairs = {(edge.subject, edge.object) for edge in edges if edge.object in self.files}
        tangled = {path for group in _groups(pairs) if len(group) > 1 for path in group}
        spoiled = {f"{folder}/" for path in tangled for folder in folders_above(path)}
        roots, pending = [], ["" if root == "./" else root for root in self._roots]
        for folder in pending:
            if (folder or "/") not in spoiled:
                roots.append(folder)
            else:
                pending += (child for child in self._layout.children[folder] if child.endswith("/"))
        roots = sorted(roots, key=self._layout.size, reverse=True)[: _MOST_PARTS // 3]
        roots = [root or "./" for root in roots if self._layout.size(root) >= _FEWEST_FILES]
        count = sum(self._is_within(path, roots) for path in self.files)
        if inside := sum(self._is_within(importer, roots) for importer, _ in pairs):
            table: Json = {"name": "no-import-cycles", "kind": "acyclic", "from": self._scope(sorted(roots))}
            reason = (
                f"None of the {counted(inside, 'import')} of these {counted(count, 'file')} closes a cycle."
            )
            yield Candidate(table, reason, count, 1)

    def _confined_packages(self) -> Iterator[Candidate]:
        users: dict[str, set[str]] = {}
        for edge in self._graph.edges(["depends_on"]):
            is_product = edge.subject in self.files and self._is_within(edge.subject, self._roots)
            if is_product and names.is_package(edge.object) and not edge.subject.endswith("setup.py"):
                users.setdefault(edge.object, set()).add(edge.subject)
        by_home: dict[str, list[str]] = {}
        for package, paths in sorted(users.items()):
            common = posixpath.commonpath(paths)
            home = common if common in paths else f"{common}/"
            if common and self._layout.size(home) * 3 <= len(self.files):
                by_home.setdefault(home, []).append(package)
        declarations = {
            (_ecosystem(edge.object), f"!**/{posixpath.basename(edge.subject)}")
            for edge in self._graph.edges(["depends_on"])
            if not registry.is_code(edge.subject) and self._is_within(edge.subject, self._roots)
        }
        for home, packages in by_home.items():
            ecosystems = set(map(_ecosystem, packages))
            manifests = {pattern for ecosystem, pattern in declarations if ecosystem in ecosystems}
            shown = some_of(package.partition("/")[2].replace("%40", "@") for package in packages)
            table: Json = {
                "name": _named(_known_as(packages[0]), "stays-in", _short(home)),
                "kind": "forbids",
            }
            scope = [*self._scope(self._roots), *sorted(manifests), f"!{_pattern(home)}"]
            table |= {"predicate": "depends_on", "from": scope, "patterns": packages}
            importers = len({path for package in packages for path in users[package]})
            weight = min(0.1 * (importers + len(packages)), 0.6)
            reason = f"Only {home} uses {shown}. Go through it, so that there is one place to change."
            yield Candidate(table, reason, len(self.files) - self._layout.size(home), weight)

    def _ties(self) -> dict[str, Counter[tuple[str, str]]]:
        """In each folder, how many imports lead from one child to another, types alone aside."""
        found: dict[str, Counter[tuple[str, str]]] = {folder: Counter() for folder in self._layout.children}
        for edge in self._imports:
            if not edge.type_only and (parting := self._layout.parting(edge.subject, edge.object)):
                found[parting.folder][parting.first, parting.second] += 1
        return found

    def _among_siblings(self, folder: str, ties: Counter[tuple[str, str]]) -> Iterator[Candidate]:
        children = [one for one in self._layout.children[folder] if not re.search(_FACADE, f"/{one}")]
        children = [one for one in children if "*" not in one and not one.endswith(".go")]
        folders = [child for child in children if child.endswith("/")]
        parts = children if folder and len(children) <= _MOST_PARTS else folders
        parts = sorted(parts, key=self._layout.size, reverse=True)[:_MOST_PARTS]
        among = Counter({pair: count for pair, count in ties.items() if set(pair) <= set(parts)})
        if sum(map(self._layout.size, parts)) >= _FEWEST_FILES:
            yield from self._layers(folder, among)
            yield from self._independent(folder, folders, ties)
            yield from self._foundations(among)
        between = {pair for pair in ties if set(pair) <= set(folders)}
        if len(folders) > 2 and between and all(len(group) == 1 for group in _groups(between)):
            table: Json = {"name": _named(_short(folder), "no-folder-cycles"), "kind": "acyclic"}
            table |= {"groups": [f"{folder or './'}*/"], **self._less_tests(folder)}
            reason = f"The {len(folders)} folders of {folder or 'the root'} import each other one way only."
            yield Candidate(table, reason, sum(map(self._layout.size, folders)), 0.9)

    def _layers(self, folder: str, ties: Counter[tuple[str, str]]) -> Iterator[Candidate]:
        """Each part lies just above the highest that it imports. Parts in a cycle share a layer."""
        imported, heights = neighbours_of(ties), dict[str, int]()
        for group in reversed(_groups(ties)):
            below = (heights[other] for part in group for other in imported(part) if other not in group)
            heights |= dict.fromkeys(group, 1 + max(below, default=-1))
        levels = sorted(set(heights.values()), reverse=True)
        layers = [sorted(part for part in heights if heights[part] == level) for level in levels]
        downward = sum(count for (a, b), count in ties.items() if heights[a] > heights[b])
        if len(layers) > 1 and downward > 2:
            table: Json = {"name": _named(_short(folder), "layers"), "kind": "layers"}
            table |= {
                "layers": [one[0] if len(one) == 1 else one for one in layers],
                **self._less_tests(folder),
            }
            reason = f"All {counted(downward, 'import')} between these layers point down."
            lower = sum(self._layout.size(part) for layer in layers[1:] for part in layer)
            yield Candidate(table, reason, lower, 1 + 2 * downward / ties.total())

    def _independent(
        self, folder: str, folders: list[str], ties: Counter[tuple[str, str]]
    ) -> Iterator[Candidate]:
        """Most of a folder's folders, where what they share lies in the few others."""
        apart = set(folders)
        while tied := Counter(part for pair in ties if set(pair) <= apart for part in pair):
            apart.remove(max(sorted(tied), key=tied.__getitem__))
        if len(apart) > 1 and len(apart) * 3 >= len(folders) * 2 and folder:
            group = [f"{folder}*/", *(f"!{shared}" for shared in sorted(set(folders) - apart))]
            table: Json = {"name": _named(_short(folder), "independent"), "kind": "independent"}
            table |= {"groups": [group if len(group) > 1 else group[0]], **self._less_tests(folder)}
            reason = f"None of these {len(apart)} folders imports another, so each can change or go alone."
            yield Candidate(table, reason, sum(map(self._layout.size, apart)), 1 if len(apart) > 2 else 0.5)

    def _foundations(self, ties: Counter[tuple[str, str]]) -> Iterator[Candidate]:
        """In a tangle, which has no layers: a part that never imports some of those that import it."""
        for group in _groups(ties):
            for part in group if len(group) > 2 else ():
                above = sorted(a for a, b in ties if b == part and a in group and (part, a) not in ties)
                if len(above) > 1:
                    table: Json = {"name": _named(_short(part), "stays-low"), "kind": "forbids"}
                    table |= {"predicate": "imports", "from": self._scope([part]), "patterns": above}
                    reason = "The forbidden ones import it, so importing them back would make a cycle."
                    yield Candidate(table, reason, self._layout.size(part), min(len(above) / 2, 3))


def _groups(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    """The parts that reach each other, each group before those that it imports."""
    pairs = list(pairs)
    nodes = sorted({node for pair in pairs for node in pair})
    return strong_components(nodes, neighbours_of(pairs), neighbours_of((b, a) for a, b in pairs))
