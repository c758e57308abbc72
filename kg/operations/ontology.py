"""`kg ontology`: showing the vocabulary, and adding verbs and classes to it."""

import os
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from kg.graph import owl_file, shape_text, vocabulary
from kg.graph.ontology import turtle_with
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.evidence import EVIDENCE_KINDS
from kg.model.names import KINDS
from kg.model.ontology import EVERY_VERB, Ontology, kind_or_class
from kg.operations.operation import Document, Help, Reply, Result, operation
from kg.store.workspace import Workspace


@operation()
def ontology(
    workspace: Workspace,
    *,
    add: Annotated[
        str | None, Help("add a verb, or widen an added one, and write it to kg.toml", "VERB", writes=True)
    ] = None,
    domain: Annotated[
        str | None, Help("its subjects' kinds or classes: file, symbol, module, referent", "K,K")
    ] = None,
    range: Annotated[str | None, Help("its objects' kinds or classes", "K,K")] = None,
    parent: Annotated[
        str | None, Help("a verb, or a group such as dependency; for a class, a kind or a class", "NAME")
    ] = None,
    inverse: Annotated[str | None, Help("its name when read from the object", "NAME")] = None,
    transitive: Annotated[bool, Help("it holds along any chain of itself")] = False,
    add_class: Annotated[str | None, Help("add a class of entities", "NAME", writes=True)] = None,
    members: Annotated[str | None, Help("the class's members, by patterns as in rules", "PATTERN,…")] = None,
    load: Annotated[str | None, Help("add the terms of an OWL file", "FILE", writes=True)] = None,
    definition: Annotated[str, Help("what it means", "TEXT")] = "",
    format: Annotated[
        Literal["text", "owl", "shacl"], Help("owl and shacl are Turtle, with added terms")
    ] = "text",
) -> Result:
    """Show the vocabulary, or add verbs and classes to it."""
    if sum(given is not None for given in (add, add_class, load)) > 1:
        raise Refused("bad_usage", "Give one of --add, --add-class and --load.")
    if add is None and (domain or range or inverse or transitive):
        raise Refused("bad_usage", "--domain, --range, --inverse and --transitive go with --add VERB.")
    if (add is None and add_class is None and (parent or definition)) or (members and add_class is None):
        raise Refused("bad_usage", "--parent and --definition go with a new term; --members with a class.")
    known, tables = vocabulary.in_force(workspace), dict[str, list[Json]]()
    if add is not None:
        said = {"parent": _listed(parent), "inverse": inverse, "transitive": transitive}
        sides = _sides(known, [add, *_listed(parent)], domain, range)
        tables = {"verb": [{"name": add, **sides, **said, "definition": definition}]}
    elif add_class is not None:
        if add_class not in known.classes and not parent:
            raise Refused("bad_usage", "A new class needs --parent, such as `--parent symbol`.")
        said = {"parent": kind_or_class(parent or "", known.classes), "members": _listed(members)}
        tables = {"class": [{"name": add_class, **said, "definition": definition}]}
    elif load is not None:
        tables = owl_file.tables_in(workspace.root, os.path.join(workspace.cwd, load), known, workspace.warn)
    if tables:
        vocabulary.add(workspace, tables)
        known = vocabulary.in_force(workspace)
    if format != "text":
        return Document(turtle_with(known) if format == "owl" else shape_text.shapes_for(known), "turtle")
    return _described(known, [table["name"] for listed in tables.values() for table in listed])


def _listed(typed: str | None) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, (typed or "").split(",")))))


def _sides(known: Ontology, models: Sequence[str], domain: str | None, range_: str | None) -> Json:
    """What is left out is as the verb has it already, or else as its parent has."""
    inherited = next((known.sides(verb) for verb in models if verb in known.verbs), ((), ()))
    sides = {}
    for key, typed, usual in zip(("domain", "range"), (domain, range_), inherited, strict=True):
        named = (kind_or_class(name, known.classes) for name in (typed or "").replace(",", " ").split())
        sides[key] = list(dict.fromkeys(named)) or list(usual)
    if not all(sides.values()):
        raise Refused("bad_usage", "A new verb needs --domain and --range, such as `--domain file,symbol`.")
    return sides


def _described(known: Ontology, new: Sequence[str]) -> Reply:
    verbs = vocabulary.described(known)
    classes = [{"name": name, **class_._asdict()} for name, class_ in sorted(known.classes.items())]
    lines = [line for verb in verbs if not new or verb["name"] in new for line in _verb_lines(verb)]
    for name, class_ in sorted(known.classes.items()):
        if not new or name in new:
            lines.append(f"{name:<12} a class of {class_.parent}: {', '.join(class_.members)}".rstrip(": "))
            lines += [f"{'':<12} {class_.definition}"] if class_.definition else []
    if new:
        lines.append("It is in kg.toml. Commit that file, and your team has it too.")
    evidence = {name: kind._asdict() for name, kind in EVIDENCE_KINDS.items()}
    return Reply({"kinds": KINDS, "verbs": verbs, "classes": classes, "evidence": evidence}, lines)


def _verb_lines(verb: Json) -> Iterator[str]:
    notes = ["added"]
    if groups := [group for group in verb["groups"] if group != EVERY_VERB]:
        notes.append(f"under {', '.join(groups)}")
    notes += [f"inverse {verb['inverse']}"] if verb["inverse"] else []
    notes += ["transitive"] if verb["transitive"] else []
    joins = f"{', '.join(verb['domain'])} → {', '.join(verb['range'])}"
    yield f"{verb['name']:<12} {joins}" + (f" ({'; '.join(notes)})" if verb["added"] else "")
    yield f"{'':<12} {verb['definition']}"
