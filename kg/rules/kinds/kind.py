"""What a kind of rule must provide, and the values that its keys may take."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from kg.code_graph.graph import CodeGraph
from kg.model import limits
from kg.model.words import some_of
from kg.rules.inputs import Edit, Judgement, Model
from kg.rules.rule import Rule
from kg.rules.rule import Table as Table
from kg.rules.violations import Violation

Checker = Callable[[object], object]  # returns a key's value in its one spelling, or raises `Malformed`


class Malformed(ValueError):
    """Says what a key, or a rule, must be. The caller names the rule."""


class Kind(NamedTuple):
    """How rules of one kind are written, worded and judged."""

    keys: Mapping[str, Checker]
    required: Sequence[str]
    describe: Callable[[Table], str]
    predicates: Callable[[Table], Sequence[str]]  # the verbs whose facts it reads
    judge: Callable[[Rule, Model], Iterable[Violation]]
    # For the gate: the part of the judgement that an edit could make worse, or None if there is none.
    foresee: Callable[[Rule, Edit], Judgement | None] = lambda rule, edit: None
    check: Callable[[Table], None] = lambda table: None  # raises `Malformed` for keys that do not agree
    reads_more: bool = False  # its verdict can change while no fact of its verbs does
    # Given the subjects whose facts changed, all whose verdict may have. None means every subject.
    affected: Callable[[Rule, CodeGraph, set[str]], Iterable[str] | None] | None = None


def themselves(rule: Rule, graph: CodeGraph, subjects: set[str]) -> set[str]:
    """`affected`, where a subject's verdict rests on its own facts alone."""
    return subjects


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


def patterns_in_words(texts: Sequence[str], everything: str = "anything") -> str:
    left_out = some_of(text[1:] for text in texts if text.startswith("!"))
    covered = some_of(text for text in texts if not text.startswith("!")) or everything
    return f"{covered} (but not {left_out})" if left_out else covered


def subjects_in_words(table: Table) -> str:
    return patterns_in_words(table.get("from", ()), "all code")
