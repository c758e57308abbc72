"""The tree as it is, beside the same tree with what a change took away put back."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from kg.checkout.text import Unreadable, decode
from kg.model import names
from kg.model.vocabulary import FILE_VERBS
from kg.review.sources import source_of
from kg.review.surfaces import Fates, Surface, Surfaces, own_name
from kg.scan import project
from kg.scan.linking import link_file
from kg.scan.overlay import Files, Overlay, questions_between
from kg.scan.reader import Parsed
from kg.scan.snapshot import Snapshot

if TYPE_CHECKING:
    from kg.review.sources.source import Source

_USES = ("calls", "uses", "mentions", "implements")


class Break(NamedTuple):
    name: str  # what was removed or changed
    reason: str  # in words that follow the name
    location: str  # the use that was left behind


class Site(NamedTuple):
    line: int
    predicate: str
    object: str


class View:
    """One version of the other files, against which today's files are linked."""

    def __init__(self, files: Files) -> None:
        self.files, self.project = files, project.Project(files)
        self.sites = cache(self._sites)

    def _sites(self, path: str) -> list[Site]:
        seen = link_file(path, *self.files.parsed(path), self.project).seen.values()
        wanted = (one for one in seen if one.predicate != "provides")
        return sorted({Site(line, one.predicate, one.object.name) for one in wanted for line in one.lines})

    def named_at(self, path: str, line: int, name: str) -> set[str]:
        """All that a line is known to mean by a name."""
        uses = (site.object for site in self.sites(path) if site.line == line and site.predicate in _USES)
        return {used for used in uses if re.split(r"::|\.", used)[-1] == name}


class Comparison:
    """`old` and `new` hold the same paths: those of the code that changed."""

    def __init__(self, snapshot: Snapshot, old: Surfaces, new: Surfaces) -> None:
        whole = [path for path in old if all(one is None or one.is_whole for one in (old[path], new[path]))]
        self.old, self.new = {path: old[path] for path in whole}, {path: new[path] for path in whole}
        self.unparsed = [path for path, surface in new.items() if surface and not surface.is_whole]
        self.snapshot, self.after = snapshot, Overlay(snapshot)
        self.now = View(self.after.files)
        self.fates = Fates(self.old, self.new)
        self.deleted = [path for path in whole if old[path] and not new[path]]
        self.text, self.words, self.source = cache(self._text), cache(self._words), cache(self._source)

    def kept(self) -> Iterator[tuple[str, Surface, Surface]]:
        """Each changed file that was there and still is, with its two surfaces."""
        for path, was in self.old.items():
            if was and (now := self.new[path]):
                yield path, was, now

    @cached_property
    def lost_names(self) -> dict[str, list[str]]:
        """The last names that some files no longer define, import or export, each with those files."""
        found: dict[str, set[str]] = {}
        for name in self.fates.gone:
            found.setdefault(own_name(name), set()).add(names.file_of(name))
        for path, was, now in self.kept():
            exports = (key.removeprefix("export:") for key in was.outline.keys() - now.outline.keys())
            for name in {*was.top_names} - {*now.top_names} | {*exports} & {*was.top_names}:
                found.setdefault(name, set()).add(path)
        return {name: sorted(paths) for name, paths in found.items() if re.fullmatch(r"[\w$#]+", name)}

    def _with_old(self, takes_old: Callable[[str, bool], bool]) -> View:
        """`takes_old` gets each key of an old outline, and whether the new one has it too."""
        parses = {}
        for path, was in self.old.items():
            if was is not None:
                now = self.after.files.parsed(path)[1] if self.new[path] else Parsed()
                old = {
                    key: entry
                    for key, entry in was.outline.items()
                    if path in self.deleted or takes_old(key, key in now.outline)
                }
                declares = sorted({*was.declares, *now.declares})
                parses[path] = was.reader, now._replace(outline={**now.outline, **old}, declares=declares)
        return View(Files(self.snapshot, {}, parses))

    @cached_property
    def restored(self) -> View:
        """With the lost names and files alone put back: what differs here, differs for want of them."""
        lost = self.lost_names.keys()
        return self._with_old(lambda key, stays: not stays and not lost.isdisjoint(re.split(r"[^\w$#]", key)))

    @cached_property
    def earlier(self) -> View:
        """With all that was there as it was, and all that is new."""
        return self._with_old(lambda key, stays: True)

    def affected_by(self, view: View) -> set[str]:
        """The files that may link differently in a view."""
        questions = questions_between(self.after.files, view.files, list(self.old), _USES)
        return {*self.new, *self.snapshot.unrecorded, *self.snapshot.cache.asking(questions)}

    @cached_property
    def suspects(self) -> set[str]:
        """The files that may use what is lost."""
        return self.affected_by(self.restored)

    def importers(self, path: str) -> set[str]:
        return {edge.subject for edge in self.after.entering(path, FILE_VERBS)}

    def judged(self, paths: Iterable[str]) -> list[str]:
        """Those that are the project's own code, and were read in full."""
        sources = self.snapshot.cache.sources(paths := set(paths))
        own = (path for path in paths & sources.keys() if sources[path].mark != "vendored")
        return sorted(path for path in own if sources[path].reader and path not in self.unread)

    @cached_property
    def unread(self) -> set[str]:
        return {*self.unparsed, *(skipped.path for skipped in self.snapshot.cache.problems())}

    def _text(self, path: str) -> str:
        with suppress(Unreadable):
            return decode(self.after.content(path) or b"")
        return ""

    def _source(self, path: str) -> "Source | None":
        if path in self.unread:
            return None
        with suppress(Unreadable):
            return source_of(self.after.files.parsed(path)[0], path, self.text(path))
        return None

    def _words(self, path: str) -> set[str]:
        return {*re.findall(r"[\w$]+", self.text(path)), *re.findall(r"#[\w$]+", self.text(path))}
