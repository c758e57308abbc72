"""Keeps, during a walk, the calls and the like that a row of the frameworks' table may apply to."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tree_sitter import Node

from kg.scan.frameworks.table import Construct, table_for
from kg.scan.languages.inference.terms import UNKNOWN, Op, Term, Terms
from kg.scan.syntax import Enclosing, line_of

# A path, a route or a name. Other literals are of no use, and may be secrets.
_WORTH_KEEPING = re.compile(r"(?:[A-Z]+ +)?[^\s=@]{0,200}")


class Given(NamedTuple):
    """An argument: the literals that it is or lists, and the term for the code that it names."""

    keyword: str
    texts: Sequence[str]
    term: Term = UNKNOWN


class Wired(NamedTuple):
    on: Construct
    name: str
    callee: Term
    spelled: str  # the holder's own name in the code, for when its type is not known
    subject: str
    line: int
    arguments: Sequence[Given]
    after: int  # the index of the usage that made its holder, and so may give it a prefix; else -1


class Candidate(NamedTuple):
    on: Construct
    name: str
    node: Node
    spelled: str
    callee: Callable[[], Term]
    arguments: Callable[[], Iterable[Given]]
    result: Callable[[], Term] = lambda: UNKNOWN
    subject: str = ""  # by default, the symbol around it


class Wiring:
    def __init__(self, ecosystem: str, terms: Terms) -> None:
        self.table = table_for(ecosystem)
        self.candidates: list[Candidate] = []
        self._terms = terms

    def finish(self, enclosing: Enclosing, held: Callable[[str], Term]) -> list[Wired]:
        """`held` gives the term for what a top-level variable holds."""
        found: list[Wired] = []
        results: dict[Term, int] = {}
        decorated: dict[str, int] = {}
        for one in sorted(self.candidates, key=lambda candidate: candidate.node.end_byte):
            callee = one.callee()
            subject = one.subject or enclosing.name_at(one.node)
            arguments = [
                given._replace(
                    texts=[text for text in given.texts if one.on == "file" or _WORTH_KEEPING.fullmatch(text)]
                )
                for given in one.arguments()
            ]
            after = results.get(self._holder(callee, held), -1)
            if one.on == "decorator":
                after = decorated.get(subject.rpartition(".")[0], -1)
                decorated[subject] = len(found)
            elif result := one.result():
                results[result] = len(found)
            line = line_of(one.node)
            found.append(Wired(one.on, one.name, callee, one.spelled, subject, line, arguments, after))
        return found

    def _holder(self, callee: Term, held: Callable[[str], Term]) -> Term:
        """The term that made the value whose method is called."""
        rows = self._terms.rows
        term = rows[callee].parts[0] if rows[callee].op == Op.MEMBER else UNKNOWN
        if rows[term].op in (Op.LOCAL, Op.NAME):
            term = held(rows[term].text)
        while rows[term].op in (Op.TYPE, Op.CONTENT):
            term = rows[term].parts[0]
        return term
