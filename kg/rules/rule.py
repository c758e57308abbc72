"""A rule, ready to be judged: what it says, and which facts it speaks of."""

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any

from kg.code_graph.edges import HOLDS, Edge
from kg.code_graph.verbs import under
from kg.model import names
from kg.model.events import canonical
from kg.model.ontology import Ontology
from kg.model.patterns import Pattern, Patterns, Test
from kg.rules.patterns import PathTest

Table = Mapping[str, Any]  # a `[[rule]]` of TOML

VIOLATION = "violation"
SEVERITIES = (VIOLATION, "warning", "info")


def id_of(table: Table) -> str:
    return "rule-" + names.digest(canonical(table))


class Rule:
    """A rule with its patterns compiled. `kg.rules.tables` must have checked the table."""

    def __init__(self, table: Table, is_path: PathTest, *, validated: bool = True) -> None:
        self.table = table
        self.name: str = table["name"]
        self.kind: str = table["kind"]
        self.severity: str = table["severity"]
        self.message: str = table.get("message", "")
        self.validated = validated
        self.is_path = is_path
        self._ignored_objects: dict[str, list[Pattern]] = {}

    @cached_property
    def id(self) -> str:
        return id_of(self.table)

    @property
    def ontology(self) -> Ontology:
        return self.is_path.ontology()

    @cached_property
    def scope(self) -> Patterns:
        """Its subjects. A nested repository is someone else's code, unless `from` names it."""
        given = self.table.get("from", ())
        named = [f"{pattern.under}/" for pattern in self.patterns(given).included]
        others = (root for root in self.is_path.nested() if not any(n.startswith(f"{root}/") for n in named))
        return self.patterns([*given, *(f"!./{root}/" for root in others)])

    @cached_property
    def ignores(self) -> list[tuple[Pattern, Pattern]]:
        pairs = (entry.split("->") for entry in self.table.get("ignore", ()))
        pattern = partial(Pattern, is_path=self.is_path, classes=self.ontology.members)
        return [(pattern(a.strip()), pattern(b.strip())) for a, b in pairs]

    def paths_named(self) -> list[str]:
        """The patterns that are paths now. When one comes or goes, the rule means something else."""
        parts = (*self.table.get("layers", ()), *self.table.get("groups", ()))
        texts = [text for part in parts for text in ([part] if isinstance(part, str) else part)]
        texts += [*self.table.get("from", ()), *self.table.get("patterns", ())]
        texts += [side for entry in self.table.get("ignore", ()) for side in entry.split("->")]
        return [text for text in texts if self.is_path(text.strip().removeprefix("!"))]

    def in_tree(self, is_scanned: Test) -> "Rule":
        """The same rule, for another repository."""
        is_path = PathTest(is_scanned, ontology=self.is_path.ontology)
        return Rule(self.table, is_path, validated=self.validated)

    def stated(self, *verbs: str) -> list[str]:
        """The verbs of the facts that these verbs stand for."""
        return under(verbs, self.ontology)

    def patterns(self, texts: Iterable[str]) -> Patterns:
        return Patterns(texts, self.is_path, self.ontology.members)

    def may_speak_of(self, path: str) -> bool:
        """Whether a file could show a fact whose subject is in scope. CODEOWNERS speaks of other files."""
        return self.scope.may_cover_part_of(path) or path.upper().endswith("CODEOWNERS")

    def is_ignored(self, subject: str, object_: str) -> bool:
        if subject not in self._ignored_objects:
            self._ignored_objects[subject] = [right for left, right in self.ignores if left.covers(subject)]
        return any(pattern.covers(object_) for pattern in self._ignored_objects[subject])

    def counted(self, edges: Iterable[Edge]) -> list[Edge]:
        """The edges that `ignore`, `allow_type_only` and `allow_lazy` leave."""
        if self.table.get("allow_type_only"):
            edges = (edge for edge in edges if not edge.type_only)
        if self.table.get("allow_lazy"):
            edges = (edge for edge in edges if not edge.lazy)
        if not self.ignores:
            return list(edges)
        return [e for e in edges if e.predicate == HOLDS or not self.is_ignored(e.subject, e.object)]

    def in_scope(self, edges: Iterable[Edge]) -> list[Edge]:
        """The counted edges whose subject `from` covers."""
        return self.counted(edge for edge in edges if self.scope.covers(edge.subject))
