"""`kg adopt`: another checker's config as rules in `kg.toml`. What cannot be said the same way is named."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from typing import NamedTuple

from kg.checkout.formats import load_json
from kg.checkout.git import CONFIG_FILE
from kg.checkout.text import Unreadable, decode, read_text
from kg.model import limits
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.words import counted
from kg.rules import book
from kg.rules.adopt import dependency_cruiser, import_linter
from kg.rules.adopt.conversion import Conversion, Remark
from kg.rules.adopt.type_uses import ignoring_type_uses
from kg.scan.build import refresh
from kg.scan.cache import ScanCache
from kg.scan.languages.python.packages import distribution
from kg.scan.listing import list_files
from kg.scan.overlay import content_on_disk
from kg.scan.project import Project, in_folder
from kg.store.workspace import Workspace

_AS_JSON = "import(url.pathToFileURL(process.argv[1])).then(m => console.log(JSON.stringify(m.default)))"
_TYPE_USES = (
    "it is off, so today's imports that are used only as types are in `ignore`. "
    "A later one must say `import type`"
)


class Adoption(NamedTuple):
    rules: Sequence[Json]  # as written
    present: Sequence[str]  # the names that kg.toml had already, with the same meaning
    not_converted: Sequence[Remark]
    notes: Sequence[Remark]  # where a converted rule differs from its source

    def to_json(self) -> Json:
        remarks = {
            key: [remark._asdict() for remark in getattr(self, key)] for key in ("not_converted", "notes")
        }
        return {"rules": list(self.rules), "present": list(self.present), **remarks}

    def lines(self) -> Iterator[str]:
        already = f"; {len(self.present):,} were there already" if self.present else ""
        yield f"Wrote {counted(len(self.rules), 'rule')} to {CONFIG_FILE}{already}."
        yield from (f"  {table['name']}: {book.meaning_of(table)}" for table in self.rules)
        yield from (f"Note: {name}: {reason}." for name, reason in self.notes)
        yield from (f"Not converted: {name}: {reason}." for name, reason in self.not_converted)
        if self.rules:
            yield "`kg check` judges them."


def _distribution(workspace: Workspace, module: str) -> str:
    """As a scan would name it, which depends on what the manifests declare."""
    refresh(workspace)
    with closing(ScanCache(workspace.folder)) as scanned:
        return distribution(module, Project(scanned))


def _manifest(workspace: Workspace, folder: str) -> Json:
    content = content_on_disk(workspace, in_folder(folder, "package.json"))
    try:
        manifest = load_json(decode(content or b"{}"))
    except Unreadable:  # the scan says what is wrong with it
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _convert(workspace: Workspace, path: str) -> Conversion:
    if path.lower().endswith((".js", ".cjs", ".mjs", ".ts")):
        given, saved = shlex.quote(path), shlex.quote(f"{os.path.splitext(path)[0]}.json")
        command = f"node -e '{_AS_JSON}' {given} > {saved} && kg adopt {saved}"
        raise Refused(
            "unreadable_file", f"{path}: kg runs no code of a repository. If you trust it: {command}"
        )
    source = read_text(path, limits.SOURCE_BYTES)
    folder = workspace.name_for(os.path.dirname(os.path.abspath(path))) or ""
    files = sorted(list_files(workspace.root, workspace.folder).stamps)
    if path.lower().endswith((".json", ".jsonc", ".json5")) or source.lstrip().startswith("{"):
        conversion = dependency_cruiser.convert(
            load_json(source), folder, files, _manifest(workspace, folder)
        )
        if conversion.drops_type_uses and any(name.endswith((".ts", ".tsx")) for name in files):
            refresh(workspace)
            conversion.tables = [ignoring_type_uses(workspace, table) for table in conversion.tables]
            conversion.notes.append(Remark("options.tsPreCompilationDeps", _TYPE_USES))
        return conversion
    return import_linter.convert(
        source, path.lower().endswith(".toml"), folder, files, cache(partial(_distribution, workspace))
    )


def adopt(workspace: Workspace, path: str) -> Adoption:
    """Adopting a file twice changes nothing, and no rule of `kg.toml` is ever overwritten."""
    try:
        conversion = _convert(workspace, path)
    except Unreadable as error:
        raise Refused("unreadable_file", f"{path}: {error.reason}.") from None
    old = {table.get("name"): table for table in workspace.config.get("rule", []) if isinstance(table, dict)}
    clashing = [
        Remark(table["name"], f"{CONFIG_FILE} has another rule of that name")
        for table in conversion.tables
        if old.get(table["name"], table) != table
    ]
    written = book.write_config_rules(workspace, conversion.tables)
    return Adoption(
        [table for table in conversion.tables if table["name"] in written],
        [table["name"] for table in conversion.tables if old.get(table["name"]) == table],
        conversion.not_converted + clashing,
        list(dict.fromkeys(conversion.notes)),
    )
