"""The ontology in force: the verbs, and what a team says of them and of its own classes."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from kg.model.errors import Refused
from kg.model.names import KINDS, Ref
from kg.model.patterns import Patterns
from kg.model.verb_table import HIERARCHY
from kg.model.vocabulary import Verb

EVERY_VERB = "relation"
DEPENDENCY = "dependency"
GROUPS = tuple(sorted({group for _, groups in HIERARCHY.values() for group in groups.split()}))

Closure = Mapping[str, Sequence[str]]  # all that lies above each added verb and class


class Axioms(NamedTuple):
    """What is said of an added verb, beyond the kinds that it joins."""

    parents: Sequence[str] = ()
    inverse: str = ""
    transitive: bool = False
    subjects: Sequence[str] = ()  # its domain as written, if a class stands in it
    objects: Sequence[str] = ()


class EntityClass(NamedTuple):
    parent: str  # a kind, or another class
    kind: str
    members: Sequence[str]
    definition: str = ""


class Extension(NamedTuple):
    """What `kg.toml` adds, as the store keeps it. A hook stores no closure: the next command does."""

    axioms: Mapping[str, Axioms] = {}
    classes: Mapping[str, EntityClass] = {}
    closure: Closure | None = None

    def to_text(self) -> str:
        return json.dumps(self, sort_keys=True) if self.axioms or self.classes else ""

    def parents(self) -> dict[str, Sequence[str]]:
        stated = {name: axioms.parents for name, axioms in self.axioms.items() if axioms.parents}
        return stated | {name: [class_.parent] for name, class_ in self.classes.items()}


def extension_from(text: str) -> Extension:
    axioms, classes, closure = json.loads(text) if text else Extension()
    return Extension(
        {name: Axioms(*row) for name, row in axioms.items()},
        {name: EntityClass(*row) for name, row in classes.items()},
        closure,
    )


class Ontology:
    def __init__(self, verbs: Mapping[str, Verb], extension: Extension | None = None) -> None:
        self.verbs, self.extension = verbs, extension or Extension()
        self.classes = self.extension.classes
        self._above = self.extension.closure or self.extension.parents()

    def axioms(self, verb: str) -> Axioms:
        return self.extension.axioms.get(verb) or Axioms()

    def above(self, name: str) -> list[str]:
        """The verbs and groups that a verb is a case of, or the classes that hold a class."""
        if name in self.classes:
            return [other for other in self._above.get(name, ()) if other in self.classes]
        built_in = HIERARCHY[name][1].split() if name in HIERARCHY else [EVERY_VERB]
        return sorted({*built_in, *self._above.get(name, ())} - {name})

    def under(self, name: str) -> list[str]:
        """The verbs of the facts that a verb or a group stands for. A verb itself comes first."""
        candidates = self.verbs if name in GROUPS else self.extension.axioms
        below = sorted(verb for verb in candidates if name in self.above(verb))
        return below if name in GROUPS else [name, *below]

    def inverse(self, verb: str) -> str:
        return self.axioms(verb).inverse or (HIERARCHY[verb][0] if verb in HIERARCHY else "")

    def as_stated(self, subject: str, predicate: str, object_: str) -> tuple[str, str, str]:
        """A triple that was said by an added verb's inverse, turned round."""
        verb = next((name for name, one in self.extension.axioms.items() if one.inverse == predicate), None)
        return (object_, verb, subject) if verb and predicate else (subject, predicate, object_)

    def sides(self, verb: str) -> tuple[Sequence[str], Sequence[str]]:
        """The kinds and classes of its subjects, and of its objects."""
        axioms = self.axioms(verb)
        return axioms.subjects or self.verbs[verb].domain, axioms.objects or self.verbs[verb].range

    @cached_property
    def _own_members(self) -> dict[str, Patterns]:
        """The patterns that are paths were anchored when `kg.toml` was read."""
        return {
            name: Patterns(class_.members, lambda text: False)
            for name, class_ in self.classes.items()
            if class_.members
        }

    @cached_property
    def members(self) -> dict[str, list[Patterns]]:
        """By `wm:NAME`: the patterns of each class, and of the classes under it."""
        own = self._own_members
        return {
            f"wm:{name}": [own[other] for other in own if name in (other, *self.above(other))]
            for name in self.classes
        }

    def classes_of(self, ref: Ref) -> list[str]:
        direct = [
            name
            for name, patterns in self._own_members.items()
            if self.classes[name].kind == ref.kind and patterns.covers(ref.name)
        ]
        return sorted({*direct, *(other for name in direct for other in self.above(name))})

    def check_classes(self, subject: Ref, verb: str, object_: Ref) -> None:
        axioms = self.axioms(verb)
        for role, ref, allowed in (
            ("subject", subject, axioms.subjects),
            ("object", object_, axioms.objects),
        ):
            if allowed and {ref.kind, *self.classes_of(ref)}.isdisjoint(allowed):
                raise Refused(
                    "ontology_violation",
                    f"The {role} of `{verb}` must be a {' or a '.join(allowed)}, and {ref.name} is not. "
                    "`kg ontology` shows each class's members.",
                )


def kinds_in(sides: Iterable[str], classes: Mapping[str, EntityClass]) -> tuple[str, ...]:
    """A domain or range with each class replaced by its kind."""
    return tuple(dict.fromkeys(classes[name].kind if name in classes else name for name in sides))


def kind_or_class(typed: str, classes: Iterable[str]) -> str:
    """A typed kind or class in its one spelling. `File` and `wm:File` are the kind `file`."""
    name = typed.removeprefix("wm:")
    return name.lower() if name not in classes and name.lower() in KINDS else name
