"""The ontology in force, and adding to it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from pyoxigraph import RdfFormat

from kg.checkout.config import edit_config
from kg.checkout.terms import Declared
from kg.graph import document, ontology
from kg.graph.document import Document
from kg.graph.terms import CLASSES, SKOS, WM
from kg.model import changes
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.ontology import Ontology
from kg.model.reasoning import closure_of
from kg.model.vocabulary import BUILT_IN, JOINABLE, Verb, check_new_verb, with_built_in
from kg.store import extension
from kg.store.workspace import Workspace

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

_KINDS = {f"<{class_}>": kind for kind, class_ in CLASSES.items()}

Tables = Mapping[str, Sequence[Json]]  # by section of `kg.toml`: `verb` or `class`


def in_force(workspace: Workspace) -> Ontology:
    """What is built in, stored and in kg.toml. It needs no store."""
    if workspace.has_store:
        workspace.adopt_config_verbs()
        return extension.ontology_of(workspace.store)
    declared = workspace.declared_terms()
    for verb in declared.verbs:
        check_new_verb(verb)
    closed = declared.extension._replace(closure=closure_of(declared.extension))
    return Ontology(with_built_in(declared.verbs), closed)


def verbs_of(workspace: Workspace) -> dict[str, Verb]:
    return dict(in_force(workspace).verbs)


def add(workspace: Workspace, tables: Tables) -> None:
    """Journal terms and write them to kg.toml, both or neither. A key with no value stays as it was."""
    before, config = in_force(workspace), dict(workspace.config)
    given = {section: [_with_values(table) for table in listed] for section, listed in tables.items()}
    for table in given.get("verb", ()):
        if (old := before.verbs.get(table["name"])) and old.definition:
            table.setdefault("definition", old.definition)
    for section, listed in given.items():
        merged = {table.get("name"): table for table in config.get(section, ()) if isinstance(table, dict)}
        for table in listed:
            merged[table["name"]] = merged.get(table["name"], {}) | table
        config[section] = list(merged.values())
    declared, known = Declared(config, workspace.root), Declared(workspace.config, workspace.root).unusable
    if faults := [fault for fault in declared.unusable if fault not in known]:
        raise Refused("ontology_violation", f"Nothing was added. {' '.join(faults[:5])}")
    for verb in declared.verbs:
        check_new_verb(verb)
    store = workspace.create_store()
    axioms = extension.changes_for(store, declared.extension, may_reason=True)
    with store.write(workspace.actor) as writer:
        for change in (*map(changes.add_verb, declared.verbs), *axioms):
            writer.append(change)
        edit_config(workspace.root, lambda toml: _write_tables(toml, given))
    del workspace.config  # read it afresh


def _with_values(table: Json) -> Json:
    kept = {key: value for key, value in table.items() if value or key == "name"}
    is_one = isinstance(kept.get("parent"), list) and len(kept["parent"]) == 1
    return kept | {"parent": kept["parent"][0]} if is_one else kept


def _write_tables(config: TOMLDocument, given: Tables) -> None:
    import tomlkit
    from tomlkit.items import AoT

    for section, fields in ((section, fields) for section, listed in given.items() for fields in listed):
        tables = config.setdefault(section, tomlkit.aot())
        named = (one for one in tables if isinstance(one, dict) and one.get("name") == fields["name"])
        if (old := next(named, None)) is not None:
            old.update({key: value for key, value in fields.items() if old.get(key) != value})
            continue
        table = tomlkit.table() if isinstance(tables, AoT) else tomlkit.inline_table()
        table.update(fields)
        tables.append(table)


def declared_in(data: Document, known: Mapping[str, Verb]) -> dict[str, Verb]:
    """The added verbs that a document declares and that `known` lacks, or has in a narrower form."""
    declared = {}
    for node in data.instances(f"<{WM}Verb>"):
        name = node[1:-1].removeprefix(WM)
        if name in BUILT_IN and name not in JOINABLE:
            continue
        old = known.get(name) or Verb(name, (), (), data.plain(node, f"<{SKOS}definition>"))
        domain, range_ = (
            tuple(
                dict.fromkeys(
                    [*kinds, *(_KINDS.get(term, term) for term in data.values(node, f"<{WM}{side}>"))]
                )
            )
            for kinds, side in ((old.domain, "domainKind"), (old.range, "rangeKind"))
        )
        verb = old._replace(domain=domain, range=range_)
        if verb != known.get(name):
            check_new_verb(verb)
            declared[name] = verb
    return declared


def described(known: Ontology) -> list[Json]:
    """Each verb with what the ontology says of it."""
    data = document.from_pages([ontology.turtle_with(known)], RdfFormat.TURTLE)
    return [
        {
            "name": name,
            **dict(zip(("domain", "range"), known.sides(name), strict=True)),
            "definition": data.plain(f"<{WM}{name}>", f"<{SKOS}definition>"),
            "groups": known.above(name),
            "inverse": known.inverse(name),
            "transitive": known.axioms(name).transitive,
            "added": name not in BUILT_IN,
        }
        for name in sorted(known.verbs)
    ]
