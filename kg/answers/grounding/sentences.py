"""From English to statements. Every word must fit the grammar: what does not is handed back unread."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

PROJECT = ""  # as a subject: any of the project's code
_SYNONYMS = {
    "calls": ("call called", "invoke invoked"),
    "imports": ("import imported",),
    "includes": ("include included",),
    "references": ("reference referenced", "refer_to referred_to"),
    "depends_on": ("depend_on depended_on", "rely_on relied_on"),
    "provides": ("provide provided", "define defined"),
    "uses": ("use used",),
    "implements": ("implement implemented", "extend extended", "inherit_from -", "subclass subclassed"),
    "executes": ("execute executed",),
    "reads": ("read read", "read_from -"),
    "writes": ("write written", "write_to written_to"),
    "realizes": ("realize realized",),
    "tests": ("test tested",),
}
KIND_WORDS = ("function", "method", "class", "file", "module", "package", "library")
_FUNCTION_WORDS = (
    "all and any anything both each either everything it its neither never no nobody none not nothing one "
    "only or some something that the them these they this those what which who , ( )"
)
_NOT_NAMES = frozenset(_FUNCTION_WORDS.split())
_ADVERBS = ("also", "directly", "currently", "still")
_NEGATIONS = ("not", "never", "no longer")
_ASIDES = ("to", "for", "because", "so", "when", "with", "before", "after")
_TOKEN = re.compile(r"`[^`]+`|[(),]|[^\s(),`]+|`")
_BULLET = re.compile(r"\s*(?:[-*•+]|\d{1,3}[.)])\s+")


class Name(NamedTuple):
    text: str
    kind: str = ""  # one of `KIND_WORDS`, if the sentence gives it
    file: str = ""  # from "in FILE"


class Statement(NamedTuple):
    subject: Name
    verb: str
    object: Name
    negated: bool = False
    place: str = ""  # `file:line`, or `:line`

    def __str__(self) -> str:
        verb = f"{'never ' * self.negated}{self.verb}"
        return f"{self.subject.text or 'the project'} {verb} {self.object.text}"


class _Verb(NamedTuple):
    name: str
    is_passive: bool
    negated: bool = False


Phrases = Mapping[tuple[str, ...], _Verb]


def phrases(verbs: Iterable[str]) -> Phrases:
    """Each way to say each verb. A passive one comes after "is" or "are"."""
    found = {key: _Verb(verb, False) for verb in verbs for key in ((verb,), tuple(verb.split("_")))}
    for verb, forms in _SYNONYMS.items():
        for base, participle in map(str.split, forms):
            first, *rest = base.split("_")
            third = {"rely": "relies", "subclass": "subclasses"}.get(first, f"{first}s")
            found |= {(form, *rest): _Verb(verb, False) for form in (first, third)}
            if participle != "-":
                found["is", *participle.split("_"), "by"] = _Verb(verb, True)
    found["is", "defined", "in"] = found["lives", "in"] = _Verb("provides", True)
    found["is", "owned", "by"], found["owns",] = _Verb("owned_by", False), _Verb("owned_by", True)
    found["is", "a", "subclass", "of"] = _Verb("implements", False)
    found["is", "a", "caller", "of"] = _Verb("calls", False)
    return found


def sentences(text: str) -> Iterator[str]:
    """A list under a line that ends in a colon finishes that line."""
    lead, is_used = "", True
    for line in filter(str.strip, text.splitlines()):
        if bullet := _BULLET.match(line):
            line, is_used = f"{lead} {line[bullet.end() :]}", True
        else:
            yield from [f"{lead}:"] * (not is_used)
            lead, is_used = "", True
        parts = [part.strip() for part in re.split(r"(?<=[.!?;])\s+", line.strip())]
        if not bullet and parts[-1].endswith(":"):
            lead, is_used = parts.pop()[:-1], False
        yield from filter(None, parts)
    yield from [f"{lead}:"] * (not is_used)


class _Reader:
    def __init__(self, sentence: str, known: Phrases) -> None:
        plain = re.sub(r"\*\*([^*]+)\*\*", r"\1", sentence).replace("’", "'").replace("n't ", " not ")
        self.tokens: list[str] = _TOKEN.findall(re.sub(r"(?<=\w)\(\)", "", re.sub(r"[.;!]$", "", plain)))
        self.lowered, self.known, self.at = [token.lower() for token in self.tokens], known, 0

    def take(self, *choices: str) -> str:
        for choice in choices:
            if self.lowered[self.at : self.at + len(parts := choice.split())] == parts:
                self.at += len(parts)
                return choice
        return ""

    def word(self) -> str:
        if self.at >= len(self.tokens) or self.lowered[self.at] in _NOT_NAMES:
            return ""
        self.at += 1
        return self.tokens[self.at - 1].strip("`")

    def matching(self, pattern: str, *leads: str) -> str:
        """A word of some form after one of the leads, or the same in brackets."""
        start = self.at
        is_bracketed = self.take("(")
        lead = self.take(*leads)
        word = self.word() if is_bracketed or lead else ""
        if re.fullmatch(pattern, word) and (not is_bracketed or self.take(")")):
            return word
        self.at = start
        return ""

    def name(self) -> Name | None:
        if self.take("we", "the project", "this project", "the repository", "the codebase"):
            return Name(PROJECT)
        self.take("the")
        kind = self.take(*KIND_WORDS)
        if not (text := self.word()):
            return None
        kind = kind or self.take(*KIND_WORDS)
        return Name(text, kind, self.matching(r"[^:]*[./][^:]*", "defined in", "in", "from"))

    def names(self) -> list[Name]:
        """A list ends before a name that is the subject of a clause of its own."""
        found: list[Name] = []
        while True:
            start = self.at
            if found and not self.take(", and", ",", "and"):
                return found
            is_verb = bool(found) and self.peek_verb()
            name = None if is_verb else self.name()
            if name is None:
                self.at = start
                return found
            found.append(name)

    def peek_verb(self) -> bool:
        start, found = self.at, self.verb()
        self.at = start
        return found is not None

    def verb(self) -> _Verb | None:
        start = self.at
        self.take(*_ADVERBS)
        auxiliary = self.take("is", "are", "does", "do")
        negated = bool(self.take(*_NEGATIONS))
        self.take(*_ADVERBS)
        for length in (3, 2, 1):
            said = tuple(self.lowered[self.at : self.at + length])
            if len(said) == length and (
                verb := self.known.get(("is",) * (auxiliary in ("is", "are")) + said)
            ):
                self.at += length
                return verb._replace(negated=negated)
        self.at = start
        return None

    def predicate(self, subjects: Sequence[Name]) -> tuple[list[Statement], list[Name]]:
        if not (verb := self.verb()):
            return [], []
        start, objects = self.at, self.names()
        if len(objects) > 1 and self.peek_verb():  # "a calls b and c calls d"
            if len(objects) > 2:
                return [], []
            self.at = start
            objects = list(filter(None, [self.name()]))
        self.take("directly")
        line = self.matching(r"\d{1,9}", "on line", "at line", "line")
        place = f":{line}" if line else self.matching(r".+:\d{1,9}", "at", "in", "see")
        pairs = [(b, a) if verb.is_passive else (a, b) for a in subjects for b in objects]
        return [Statement(a, verb.name, b, verb.negated, place) for a, b in pairs], objects

    def statements(self) -> list[Statement]:
        self.take("according to the graph ,", "in this repository ,", "in this project ,", "also ,")
        found, subjects = list[Statement](), self.names()
        while True:
            said, objects = self.predicate(subjects)
            if not said:
                return []
            found += said
            if len(objects) == 1 and self.take(", which", "which"):
                self.take("in turn")
                subjects = objects
                if not (said := self.predicate(subjects)[0]):
                    return []
                return found + said  # whose subject a further verb would have is unclear
            if not self.take(", and", "and", ", but", "but", ", while"):
                return found
            subjects = subjects if self.peek_verb() else list(filter(None, [self.name()]))


def read(sentence: str, known: Phrases) -> tuple[list[Statement], str]:
    """The statements, and a closing aside such as "to hash passwords", which nothing can check."""
    reader = _Reader(sentence, known)
    if len(reader.tokens) > 200 or not (found := reader.statements()):
        return [], ""
    rest = reader.tokens[reader.at :]
    return (found, " ".join(rest)) if not rest or reader.take(*_ASIDES) else ([], "")


def asked(question: str, known: Phrases) -> list[Statement]:
    """What "yes" says in reply to "Does a call b?" or "Is a called by b?"."""
    first, _, rest = question.strip().removesuffix("?").partition(" ")
    if first.lower() in ("is", "are"):
        rest = rest.replace(" ", " is ", 1)
    found, aside = read(rest, known) if first.lower() in ("does", "do", "is", "are") else ([], "")
    return found if len(found) == 1 and not aside and not found[0].negated else []
