"""A proposed edit, and the tree before and after it, as rules see them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kg.checkout.git import run_git
from kg.checkout.text import Unreadable, read_bytes
from kg.code_graph.edges import Edge
from kg.code_graph.graph import CodeGraph
from kg.code_graph.stored import StoredEdges
from kg.model import limits, names
from kg.rules.patterns import Test
from kg.scan.cache import ScanCache
from kg.scan.preview import Preview, may_redirect, pared_file, proposed_file
from kg.scan.registry import reader_for
from kg.scan.unscanned import Unscanned
from kg.store.workspace import Workspace

if TYPE_CHECKING:
    from kg.scan.parsing import Examined

    Files = Mapping[str, Examined | None]

Contents = Mapping[str, bytes | None]


def content_on_disk(workspace: Workspace, path: str) -> bytes | None:
    try:
        return read_bytes(workspace.path_of(path), limits.SOURCE_BYTES)
    except Unreadable:
        return None


class Version:
    """A `Tree`. A file that is as it was scanned answers from the store, and any other is linked afresh."""

    def __init__(self, proposal: Proposal, contents: Contents, files: Files | None = None) -> None:
        self._proposal, self._contents, self._files = proposal, contents, files
        self._stored = StoredEdges(proposal.workspace.store, scanned_only=True)
        self.edges, self.entering = self._stored.edges, self._stored.entering  # no rule asks these of an edit
        self.symbols_in = self._stored.symbols_in
        self.graph = CodeGraph(self)
        self._relinked: set[str] = set()

    @cached_property
    def preview(self) -> Preview:
        proposal = self._proposal
        return Preview(
            proposal.cache, proposal.disk, self._files or (proposal.files if self._contents else {})
        )

    def _linked(self, path: str, predicates: Sequence[str]) -> list[Edge]:
        return [
            Edge(subject.name, predicate, object_.name, path, lines[0], bool(detail.get("type_only")))
            for subject, predicate, object_, lines, detail in self.preview.link(path).seen.values()
            if predicate in predicates
        ]

    def relink(self, paths: Iterable[str]) -> None:
        """Stop trusting the store for these files."""
        if fresh := set(paths) - self._relinked:
            self._relinked |= fresh
            self.graph = CodeGraph(self)

    def _is_as_stored(self, path: str) -> bool:
        return path not in self._relinked and self.preview.is_as_stored(path)

    def edges_in(self, path: str, predicates: Sequence[str]) -> list[Edge]:
        if self._is_as_stored(path):
            return self._stored.edges_in(path, predicates)
        return self._linked(path, predicates)

    def leaving(self, name: str, predicates: Sequence[str]) -> list[Edge]:
        path = names.file_of(name)
        if name.endswith("/") or self._is_as_stored(path):
            return self._stored.leaving(name, predicates)
        return [edge for edge in self._linked(path, predicates) if edge.subject == name]

    def files_under(self, root: str) -> list[str]:
        return self.preview.files_under(root)

    def content(self, path: str) -> bytes | None:
        if path not in self._contents:
            return content_on_disk(self._proposal.workspace, path)
        content = self._contents[path]
        return content if content is None or len(content) <= limits.SOURCE_BYTES else None


class Proposal:
    """An `Edit`. Nothing is parsed until a rule asks for edges."""

    def __init__(
        self,
        workspace: Workspace,
        contents: Contents,
        cache: ScanCache,
        settings: Mapping[str, Any],
        most: int | None,
    ) -> None:
        self.workspace, self.cache, self._settings = workspace, cache, settings
        self._contents = dict(contents)
        self.disk = Unscanned(workspace, cache, settings, most)
        self._has_looked_everywhere = False
        self._asked_of_git: set[str] = set()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.paths = sorted(self._contents)
        self.before, self.after = Version(self, {}), Version(self, self._contents)
        self._linked: set[str] = set()  # of the edited files
        self.new_edges: set[Edge] = set()
        self._askers: dict[tuple[str, ...], list[str]] = {}
        self._taken_up: set[str] = set()  # of the askers
        self.unchecked: set[str] = set()
        self.__dict__.pop("_glance", None)

    @cached_property
    def files(self) -> dict[str, Examined | None]:
        return {
            path: proposed_file(path, content, self._settings) for path, content in self._contents.items()
        }

    @cached_property
    def _glance(self) -> Version | None:
        """The tree with only the edited part of a large file: enough to see that nothing is added."""
        if len(self._contents) != 1:
            return None
        ((path, new),) = self._contents.items()
        old = content_on_disk(self.workspace, path)
        file = pared_file(path, old, new, self.cache, self._settings) if old and new else None
        glance = Version(self, self._contents, {path: file}) if file else None
        return None if glance is None or self._names_something_unknown(path, glance) else glance

    def added(self, predicates: Sequence[str], within: Test) -> list[Edge]:
        found = self._added_elsewhere(predicates, within)
        for path in filter(within, self.paths):
            if self._glance is None or self._added_by(self._glance, path, predicates):
                found += self._added_by(self.after, path, predicates)
                self._linked.add(path)
        self.new_edges.update(found)
        return found

    def _added_elsewhere(self, predicates: Sequence[str], within: Test) -> list[Edge]:
        """A file or a name that comes or goes can change what other files refer to."""
        found = []
        for path in filter(within, self._askers_for(predicates)):
            if path not in self._taken_up and len(self._taken_up) >= limits.GATE_RELINKS:
                self.unchecked.add(path)
                continue
            self._taken_up.add(path)
            self.after.relink([path])
            if set(self.after.edges_in(path, predicates)) != set(self.before.edges_in(path, predicates)):
                self.before.relink([path])  # the difference may be owed to an earlier edit
                found += self._added_by(self.after, path, predicates)
        return found

    def _askers_for(self, predicates: Sequence[str]) -> list[str]:
        causes = tuple(p for p in self.paths if self._comes_or_goes(p) or may_redirect(p, predicates))
        if not causes or self._glance is not None:  # a glance is only taken where the outline stays
            return []
        if causes not in self._askers:
            if any(self._comes_or_goes(path) and reader_for(path) for path in causes):
                self._look_everywhere()  # what refers to a new file was often written just before it
            self._askers[causes] = self.after.preview.askers_about(causes, self.before.preview)
        return self._askers[causes]

    def _comes_or_goes(self, path: str) -> bool:
        return (self._contents[path] is None) == os.path.lexists(self.workspace.path_of(path))

    def _look_everywhere(self) -> None:
        if not self._has_looked_everywhere:
            self._has_looked_everywhere = True
            self.disk.look_everywhere()

    def _added_by(self, version: Version, path: str, predicates: Sequence[str]) -> list[Edge]:
        if not (after := version.edges_in(path, predicates)):
            return []
        self.disk.look_in(path.rpartition("/")[0])
        before = self.before.edges_in(path, predicates)
        # An import that was for types alone is new once it is real.
        known, real = {e[:3] for e in before}, {e[:3] for e in before if not e.type_only}
        return [edge for edge in after if edge[:3] not in (known if edge.type_only else real)]

    def learned_more(self, chain_files: Iterable[str]) -> bool:
        """Check what a verdict rests on. If that shows the tree to be otherwise, start afresh and say so."""
        known = len(self.disk.changed), len(self.disk.ignored)
        unknown = (self._names_something_unknown(path, self.after) for path in self._linked)
        if not self._has_looked_everywhere and any(unknown):
            self._look_everywhere()
        chain_files = set(chain_files)
        for path in chain_files:
            self.disk.look_at(path)
        self._leave_out_ignored(chain_files)
        if known == (len(self.disk.changed), len(self.disk.ignored)):
            return False
        self._start_afresh()
        return True

    def _names_something_unknown(self, path: str, version: Version) -> bool:
        """A newly unresolved import may name a file that was made since the last scan."""
        missing = {item[:2] for item in version.preview.link(path).unresolved if item.predicate != "calls"}
        return bool(missing) and not missing <= {
            item[:2] for item in self.cache.unresolved_in([path]).get(path, ())
        }

    def _leave_out_ignored(self, paths: set[str]) -> None:
        """No scan would read a new file that git ignores."""
        new = (paths & {*self._contents, *self.disk.changed}) - self._asked_of_git
        self._asked_of_git |= new
        if not os.path.exists(self.workspace.path_of(".git")):
            return
        for path in sorted(new):
            if (
                not self.cache.has_file(path)
                and run_git(self.workspace.root, "check-ignore", "-q", "--", f"./{path}") is not None
            ):
                self.disk.leave_out([path])
                self._contents.pop(path, None)
                self.files.pop(path, None)
