"""The verbs in force, and adding one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kg.checkout.config import edit_config
from kg.graph import document, ontology
from kg.graph.document import Document
from kg.graph.terms import CLASSES, OWL, RDFS, SKOS, WM
from kg.model import changes
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.vocabulary import BUILT_IN, JOINABLE, Verb, check_new_verb, with_built_in
from kg.store.workspace import Workspace

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

_KINDS = {f"<{class_}>": kind for kind, class_ in CLASSES.items()}


def verbs_of(workspace: Workspace) -> dict[str, Verb]:
    """The verbs in force: built in, stored and in kg.toml. It needs no store."""
    if workspace.has_store:
        workspace.adopt_config_verbs()
        return workspace.store.verbs()
    for verb in workspace.config_verbs():
        check_new_verb(verb)
    return with_built_in(workspace.config_verbs())


def add(workspace: Workspace, verb: Verb) -> Verb:
    """Journal a verb and write it to kg.toml, both or neither."""
    check_new_verb(verb)
    store = workspace.create_store()
    if old := verbs_of(workspace).get(verb.name):
        verb = verb._replace(definition=verb.definition or old.definition)
    with store.write(workspace.actor) as writer:
        writer.append(changes.add_verb(verb))
        edit_config(workspace.root, lambda config: _write_verb(config, verb))
    del workspace.config  # read it afresh
    return verb


def _write_verb(config: TOMLDocument, verb: Verb) -> None:
    import tomlkit
    from tomlkit.items import AoT

    fields: Json = {"name": verb.name, "domain": list(verb.domain), "range": list(verb.range)}
    if verb.definition:
        fields["definition"] = verb.definition
    tables = config.setdefault("verb", tomlkit.aot())
    table = next((table for table in tables if table.get("name") == verb.name), None)
    if table is not None:
        table.update({key: value for key, value in fields.items() if table.get(key) != value})
        return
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


def described(verbs: Mapping[str, Verb]) -> list[Json]:
    """Each verb with what the ontology says of it."""
    data = document.from_pages(
        [ontology.triples(), *map(ontology.verb_triples, ontology.added(verbs.values()))]
    )
    return [
        {
            **verb._asdict(),
            "definition": data.plain(f"<{WM}{name}>", f"<{SKOS}definition>"),
            "groups": [
                group[len(WM) + 1 : -1] for group in data.values(f"<{WM}{name}>", f"<{RDFS}subPropertyOf>")
            ],
            "inverse": data.plain(f"<{WM}{name}>", f"<{OWL}inverseOf>").removeprefix(WM),
            "added": name not in BUILT_IN,
        }
        for name, verb in sorted(verbs.items())
    ]


def parse_verb(name: str, domain: str | None, range_: str | None, definition: str = "") -> Verb:
    if not domain or not range_:
        raise Refused("bad_usage", "A new verb needs --domain and --range, such as `--domain file,symbol`.")
    kinds = (tuple(dict.fromkeys(side.lower().replace(",", " ").split())) for side in (domain, range_))
    return Verb(name, next(kinds), next(kinds), definition)
