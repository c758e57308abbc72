"""Reading the files of `kg-shared/`. Each is checked against the shapes once, and a bad one is set apart."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress

from kg.checkout import text
from kg.graph import document, shapes, vocabulary
from kg.graph.document import Document
from kg.model import limits
from kg.model.errors import Refused
from kg.model.vocabulary import Verb
from kg.model.words import one_line
from kg.sharing.files import Entry, entry_in
from kg.store.side_files import read_side_file, write_side_file
from kg.store.workspace import Workspace

_CACHE = "shared.json"  # the entries of good files, by hash


def read_entries(workspace: Workspace, hashes: Mapping[str, str]) -> tuple[dict[str, Entry], dict[str, str]]:
    """What each good file says, and what is wrong with each of the others."""
    path = os.path.join(workspace.folder, _CACHE)
    known: dict[str, Entry] = {}
    with suppress(ValueError):
        known = json.loads(read_side_file(path))
    entries = {name: known[hash_] for name, hash_ in hashes.items() if hash_ in known}
    faults, documents = {}, {}
    for name in sorted(hashes.keys() - entries.keys()):
        try:
            documents[name] = _parsed(workspace, name)
        except Refused as error:
            faults[name] = error.detail
    if documents:
        faults |= _violations(documents, vocabulary.verbs_of(workspace))
    for name in documents.keys() - faults.keys():
        try:
            entries[name] = entry_in(documents[name])
        except Refused as error:
            faults[name] = error.detail.removesuffix(" Nothing was imported.")
    if (now := {hashes[name]: entry for name, entry in entries.items()}).keys() != known.keys():
        with suppress(OSError):
            write_side_file(path, json.dumps(now).encode())
    return dict(sorted(entries.items())), {name: one_line(fault)[:300] for name, fault in faults.items()}


def _parsed(workspace: Workspace, name: str) -> Document:
    path = workspace.path_of(name)
    if os.path.islink(path):
        raise Refused("unreadable_file", "It is a link.")
    return document.from_text(name, text.read_text(path, limits.SHARED_FILE_BYTES))


def _violations(documents: Mapping[str, Document], verbs: Mapping[str, Verb]) -> dict[str, str]:
    """Loading the shapes costs more than a file does, so all are checked at once, and halved on a fault."""
    report = shapes.check(_side_by_side(documents), verbs)
    if report.conforms:
        return {}
    if len(documents) == 1:
        first = report.results[0]
        return dict.fromkeys(documents, f"It breaks the shapes: {first._replace(focus='')}")
    files, half = list(documents.items()), len(documents) // 2
    return _violations(dict(files[:half]), verbs) | _violations(dict(files[half:]), verbs)


def _side_by_side(documents: Mapping[str, Document]) -> Document:
    """One document in which no file can add to the nodes of another."""
    joined = Document()
    for number, data in enumerate(documents.values()):
        own = {node: f"_:file{number}node{index}" for index, node in enumerate(data.nodes)}
        for node, properties in data.nodes.items():
            joined.nodes[own[node]] = {
                property_: [own.get(value, value) for value in values]
                for property_, values in properties.items()
            }
    return joined
