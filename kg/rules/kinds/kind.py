"""What a kind of rule must provide, and the values that its keys may take."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import ClassVar

from kg.code_graph.graph import CodeGraph
from kg.model import limits
from kg.model.words import some_of
from kg.rules.between_parts import Boundary
from kg.rules.inputs import Code, Edit, FilesOfTree, Judgement
from kg.rules.parts import Part
from kg.rules.rule import Rule
from kg.rules.rule import Table as Table
from kg.rules.violations import Violation

Checker = Callable[[object], object]  # returns a key's value in its one spelling, or raises `Malformed`
Keys = Mapping[str, Checker]


class Malformed(ValueError):
    """Says what a key, or a rule, must be. The caller names the rule."""


class Kind(ABC):
    """How rules of one kind are written, worded and judged.

    `judge` is the one native verdict, whoever asks. The other methods only narrow down which code it has to
    look at. Their defaults suit a kind that judges each subject by its own edges of one `predicate`.
    """

    keys: ClassVar[Keys]  # beyond those that every rule may have
    required: ClassVar[Sequence[str]] = ()
    reads_more = False  # whether its verdict can change while no fact of its verbs does

    def check(self, table: Table) -> None:  # noqa: B027
        """Raise `Malformed` for keys that do not agree."""

    @abstractmethod
    def describe(self, table: Table) -> str:
        """What the rule asks, in a few words."""

    def predicates(self, rule: Rule) -> list[str]:
        """The verbs whose facts it reads."""
        return rule.stated(rule.table["predicate"])

    def has_chains(self, rule: Rule) -> bool:
        """Whether a violation may be a path of any length."""
        return False

    @abstractmethod
    def judge(self, rule: Rule, code: Code) -> Iterable[Violation]:
        """What the code's subjects break."""

    def affected(self, rule: Rule, graph: CodeGraph, subjects: set[str]) -> Iterable[str] | None:
        """Given the subjects whose facts changed, all whose verdict may have. None means every subject."""
        return None if self.has_chains(rule) else subjects

    def files_at_risk(self, rule: Rule, edit: Edit) -> Collection[str]:
        """The files whose verdict an edit could make worse."""
        return {edge.file for edge in rule.in_scope(edit.added(self.predicates(rule), rule.may_speak_of))}

    def foresee(self, rule: Rule, edit: Edit) -> Judgement | None:
        """For the gate: `judge` on the files at risk, for the tree on either side of the edit."""
        files = self.files_at_risk(rule, edit)
        return (lambda tree: self.judge(rule, FilesOfTree(tree, files))) if files else None


class BetweenParts(Kind):
    """A kind that divides the code into parts, and forbids edges or chains between some of them."""

    @abstractmethod
    def boundary(self, rule: Rule) -> Boundary: ...

    def predicates(self, rule: Rule) -> list[str]:
        return self.boundary(rule).predicates

    def has_chains(self, rule: Rule) -> bool:
        return bool(self.boundary(rule).carriers)

    def judge(self, rule: Rule, code: Code) -> Iterable[Violation]:
        return self.boundary(rule).judge(code)

    def affected(self, rule: Rule, graph: CodeGraph, subjects: set[str]) -> Iterable[str] | None:
        return self.boundary(rule).affected(graph, subjects)

    def files_at_risk(self, rule: Rule, edit: Edit) -> Collection[str]:
        return self.boundary(rule).files_at_risk(edit)


def words(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Malformed("must be text, and not empty")
    if len(value) > limits.NOTE_CHARS:
        raise Malformed(f"may have {limits.NOTE_CHARS:,} characters")
    return value


def verb(value: object) -> str:
    return words(value).strip().removeprefix("wm:")


def switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise Malformed("must be true or false")
    return value


def number(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 0 <= value < 10**9:
        raise Malformed("must be a whole number of 0 or more")
    return int(value)


def patterns(value: object) -> list[str]:
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list) or not texts or not all(isinstance(text, str) for text in texts):
        raise Malformed('must be a list of patterns, such as ["shop/db"]')
    if not all(text.lstrip("! ").strip() and len(text) <= limits.NAME_CHARS for text in texts):
        raise Malformed(f"holds a pattern that is empty, or has over {limits.NAME_CHARS:,} characters")
    return [text.strip() for text in texts]


def layers(value: object) -> list[Part]:
    if not isinstance(value, list) or len(value) < 2:
        raise Malformed("must list two or more, each a pattern or a list of patterns")
    parts = [patterns(part) for part in value]
    seen: set[str] = set()
    for text in (text for part in parts for text in set(part) if not text.startswith("!")):
        if text in seen:
            raise Malformed(f"holds {text!r} twice")
        seen.add(text)
    return [part[0] if len(part) == 1 else part for part in parts]


def groups(value: object) -> list[Part]:
    """As `layers`, or one glob that makes a group of each match."""
    if isinstance(value, list) and len(value) > 1:
        return layers(value)
    part = patterns(value[0] if isinstance(value, list) and value else value)
    globs = [text for text in part if not text.startswith("!")]
    if len(globs) != 1 or "*" not in globs[0] or "::" in globs[0] or globs[0].rstrip("/").endswith("**"):
        raise Malformed('must list two or more groups, or one glob that matches each, such as ["src/*"]')
    return [part[0] if len(part) == 1 else part]


def patterns_in_words(patterns: Iterable[str], everything: str = "anything") -> str:
    texts = list(patterns)
    left_out = some_of(text[1:] for text in texts if text.startswith("!"))
    covered = some_of(text for text in texts if not text.startswith("!")) or everything
    return f"{covered} (but not {left_out})" if left_out else covered


def subjects_in_words(table: Table) -> str:
    return patterns_in_words(table.get("from", ()), "all code")
