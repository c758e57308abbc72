"""What files would hold if they had other text. Nothing is written."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kg.scan.cache import ScanCache
from kg.scan.linking import Linked, link_file
from kg.scan.parsing import Examined, parse_content, unpack
from kg.scan.project import Project
from kg.scan.reader import Parsed
from kg.store.workspace import Workspace


class _Overlay:
    """The scanned tree with some files replaced, added or (as None) removed."""

    def __init__(self, base: ScanCache, files: Mapping[str, Parsed | None]) -> None:
        self._base = base
        self._files = files

    def _merged(self, paths: Sequence[str], belongs: Callable[[str, Parsed], bool]) -> Sequence[str]:
        own = [path for path, parsed in self._files.items() if parsed is not None and belongs(path, parsed)]
        return sorted([*own, *(path for path in paths if path not in self._files)])

    def has_file(self, path: str) -> bool:
        return self._files[path] is not None if path in self._files else self._base.has_file(path)

    def has_folder(self, folder: str) -> bool:
        return self._base.has_folder(folder) or bool(
            self._merged((), lambda path, _: path.startswith(f"{folder}/"))
        )

    def files_in(self, folder: str) -> Sequence[str]:
        return self._merged(self._base.files_in(folder), lambda path, _: path.rpartition("/")[0] == folder)

    def files_named(self, name: str) -> Sequence[str]:
        return self._merged(self._base.files_named(name), lambda path, _: path.rpartition("/")[2] == name)

    def all_files(self) -> Sequence[str]:
        return self._merged(self._base.all_files(), lambda path, _: True)

    def declaring(self, key: str) -> Sequence[str]:
        return self._merged(self._base.declaring(key), lambda _, parsed: key in parsed.declares)

    def outline(self, path: str) -> Mapping[str, Any]:
        return (self._files[path] or Parsed()).outline if path in self._files else self._base.outline(path)


def preview(workspace: Workspace, contents: Mapping[str, bytes | None]) -> dict[str, Linked]:
    """Link the given files, as proposed, against the last scan, which must exist. None removes a file."""
    settings = workspace.config.get("scan", {})
    examined = {
        path: parse_content(Examined(path, "", ""), content, settings)
        for path, content in contents.items()
        if content is not None
    }
    parses = {path: unpack(examined[path].packed) if path in examined else None for path in contents}
    cache = ScanCache(workspace.folder)
    try:
        project = Project(_Overlay(cache, parses))
        return {
            path: link_file(
                path, examined[path].reader if path in examined else "", parsed or Parsed(), project
            )
            for path, parsed in parses.items()
        }
    finally:
        cache.close()
