"""Writing an export into a folder, where it replaces an earlier export's files and nobody else's."""

import os
import shutil
import tempfile
from collections.abc import Iterable

from kg.checkout.text import replace_file
from kg.model.errors import Refused
from kg.store.side_files import read_side_file

MANIFEST = ".kg-export"


def write_folder(folder: str, files: Iterable[tuple[str, bytes]]) -> int:
    """Returns the number of files. None is moved in until all are written."""
    root = os.path.realpath(folder)
    manifest = os.path.join(root, MANIFEST)
    try:
        if os.path.exists(root) and os.listdir(root) and not os.path.isfile(manifest):
            raise Refused("not_empty", f"{folder} holds files that kg did not write. Name a new folder.")
        earlier = set(read_side_file(manifest).decode("utf-8", "replace").split("\n")) - {""}
        os.makedirs(os.path.dirname(root), exist_ok=True)
        scratch = tempfile.mkdtemp(prefix=".kg-", dir=root if earlier else os.path.dirname(root))
        try:
            return _replace(root, scratch, files, earlier)
        finally:
            shutil.rmtree(scratch)
    except OSError as error:
        raise Refused("unwritable_file", f"{folder} cannot be written ({error.strerror}).") from None


def _replace(root: str, scratch: str, files: Iterable[tuple[str, bytes]], earlier: set[str]) -> int:
    staged: dict[str, str] = {}

    def stage(name: str, content: bytes) -> str:
        with open(path := os.path.join(scratch, name), "wb") as stream:
            stream.write(content)
        return path

    def list_files(listed: Iterable[str]) -> None:
        replace_file(stage(MANIFEST, "\n".join(sorted(listed)).encode()), os.path.join(root, MANIFEST))

    for number, (name, content) in enumerate(files):
        target = os.path.join(root, name)
        if not _lies_in(root, name) or (name not in earlier and os.path.lexists(target)):
            raise Refused("not_empty", f"{target} is in the way, and kg did not write it.")
        staged[name] = stage(str(number), content)
    os.makedirs(root, exist_ok=True)
    list_files({*earlier, *staged})  # so that an export cut off here can be run again
    for name in earlier - staged.keys():
        if _lies_in(root, name) and os.path.isfile(path := os.path.join(root, name)):
            os.unlink(path)
    for name, path in staged.items():
        _move(path, os.path.join(root, name))
    list_files(staged)
    return len(staged)


def _move(path: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    replace_file(path, target)


def _lies_in(root: str, name: str) -> bool:
    """An earlier export may have come with a clone, with links in it or any name in its manifest."""
    return "\0" not in name and os.path.realpath(os.path.join(root, name)).startswith(root + os.sep)
