"""The closed vocabulary: which verb may join which kinds of entity."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kg.model.errors import Refused
from kg.model.names import KINDS, Ref
from kg.model.verb_table import RESERVED_TERMS, VERB_TABLE

FILE_VERBS = ("imports", "includes")  # by which one file loads another
IMPORTS_STANDARD = "imports_standard"


class Verb(NamedTuple):
    name: str
    domain: tuple[str, ...]
    range: tuple[str, ...]
    definition: str = ""


BUILT_IN = {
    name: Verb(name, tuple(domain.split()), tuple(range_.split()))
    for name, (domain, range_) in VERB_TABLE.items()
}


# Built in since users could add a verb of the name. Theirs is joined with it, and not refused.
JOINABLE = ("mentions", IMPORTS_STANDARD)


def with_built_in(added: Iterable[Verb]) -> dict[str, Verb]:
    """The verbs in force, given those that users have added."""
    return BUILT_IN | {
        verb.name: joined(verb) for verb in added if verb.name in JOINABLE or verb.name not in BUILT_IN
    }


def joined(verb: Verb) -> Verb:
    """An added verb, which also joins all that a built-in one of its name does."""
    if verb.name not in JOINABLE:
        return verb
    built_in = BUILT_IN[verb.name]
    domain = tuple(dict.fromkeys((*verb.domain, *built_in.domain)))
    return verb._replace(domain=domain, range=tuple(dict.fromkeys((*verb.range, *built_in.range))))


def verb_named(verbs: Mapping[str, Verb], name: str) -> Verb:
    if name not in verbs:
        raise Refused(
            "ontology_violation",
            f"{name!r} is not a verb. Allowed: {', '.join(sorted(verbs))}. `kg ontology --add` adds one.",
        )
    return verbs[name]


def check_triple(verbs: Mapping[str, Verb], subject: Ref, predicate: str, object_: Ref) -> None:
    verb = verb_named(verbs, predicate)
    if subject.kind in verb.domain and object_.kind in verb.range:
        return
    wrong = subject if subject.kind not in verb.domain else object_
    fitting = sorted(v.name for v in verbs.values() if subject.kind in v.domain and object_.kind in v.range)
    raise Refused(
        "ontology_violation",
        f"{wrong.name} is a {wrong.kind}, and `{predicate}` joins {' | '.join(verb.domain)} to "
        f"{' | '.join(verb.range)}. From a {subject.kind} to a {object_.kind}, allowed: "
        f"{', '.join(fitting) or 'no verb'}.",
    )


def check_new_verb(verb: Verb) -> None:
    name = verb.name
    if not (name.isascii() and name.isidentifier() and name.islower() and name[0] != "_" and len(name) <= 64):
        raise Refused("ontology_violation", f"{name!r} cannot be a verb: write it as `sends_to` is written.")
    if name in RESERVED_TERMS.split():
        raise Refused("ontology_violation", f"`wm:{name}` already means something else. Choose another verb.")
    for side, kinds in (("domain", verb.domain), ("range", verb.range)):
        if not kinds or not set(kinds) <= set(KINDS):
            allowed = f"{', '.join(KINDS)}, and added classes"
            raise Refused("ontology_violation", f"The {side} of `{name}` must be among: {allowed}.")
