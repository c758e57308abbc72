"""From English to statements. Every word must fit the grammar: what does not is handed back unread."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

PROJECT = ""  # as a subject: any of the project's code
_SYNONYMS = {
    "calls": ("call called", "invoke invoked", "call_into -", "make_a_call_to -", "make_calls_to -"),
    "imports": ("import imported",),
    "includes": ("include included",),
    "references": ("reference referenced", "refer_to referred_to"),
    "depends_on": ("depend_on depended_on", "rely_on relied_on"),
    "provides": ("provide provided", "define defined", "declare declared", "contain -"),
    "uses": ("use used", "make_use_of -"),
    "implements": ("implement implemented", "extend extended", "inherit_from -", "subclass subclassed"),
    "executes": ("execute executed",),
    "reads": ("read read", "read_from -"),
    "writes": ("write written", "write_to written_to"),
    "realizes": ("realize realized",),
    "tests": ("test tested",),
}
_AFTER_IS = {  # what follows "is", with the verb that it says
    "provides": "defined in, defined at, declared in, located in, found in, implemented in",
    "calls": "called from, called in, invoked from, invoked in",
    "uses": "used in",
    "imports": "imported in",
    "depends_on": "a dependency of",
}
KIND_WORDS = ("function", "method", "class", "file", "module", "package", "library")
_PLURALS = ("functions", "methods", "classes", "files", "modules", "packages", "libraries")
_KIND_OF_PLURAL = dict(zip(_PLURALS, KIND_WORDS, strict=True))
_WHOLES = ("project", "repository", "repo", "codebase")
_OPENERS = (  # they assert nothing
    *(
        f"{lead} the {source}{tail}"
        for source in ("graph", "knowledge graph", "facts", "retrieved facts", "cited facts", "world model")
        for lead, tail in (("according to", ""), ("based on", ""), ("", " shows that"), ("", " show that"))
    ),
    *(f"in this {whole}" for whole in _WHOLES),
    *("here is what i found", "here's what i found", "i found that", "in summary", "in short"),
    *("also", "additionally", "in addition", "specifically", "in turn"),
)
_PLACE = r".+:\d{1,9}"
_FUNCTION_WORDS = (
    "all and any anything both each either everything it its neither never no nobody none not nothing one "
    "only or some something that the them these they this those what which who , ( )"
)
_NOT_NAMES = frozenset(_FUNCTION_WORDS.split())
_ADVERBS = ("also", "directly", "currently", "still", "both", "indeed", "in turn")
_NEGATIONS = ("not", "never", "no longer")
_ASIDES = ("to", "for", "because", "so", "when", "with", "before", "after")
_TOKEN = re.compile(r"`[^`]+`|[(),]|[^\s(),`]+|`")
_DASHES = ("-", "–", "—")
_BULLET = re.compile(r"\s*(?:[-*•+]|\d{1,3}[.)])\s+")


class Name(NamedTuple):
    text: str
    kind: str = ""  # one of `KIND_WORDS`, if the sentence gives it
    file: str = ""  # from "in FILE"
    place: str = ""  # `file:line` beside the name: of its definition, or of what is said of it
    defined_at: str = ""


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
    for verb, synonyms in _SYNONYMS.items():
        for base, participle in map(str.split, synonyms):
            first, *rest = base.split("_")
            third = {"rely": "relies", "subclass": "subclasses"}.get(first, f"{first}s")
            found |= {(word, *rest): _Verb(verb, False) for word in (first, third)}
            if participle != "-":
                found["is", *participle.split("_"), "by"] = _Verb(verb, True)
    for verb, said in _AFTER_IS.items():
        found |= {("is", *phrase.split()): _Verb(verb, True) for phrase in said.split(",")}
    found["lives", "in"] = _Verb("provides", True)
    found["has", "a", "dependency", "on"] = _Verb("depends_on", False)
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
            if not is_used:
                yield f"{lead}:"
            lead, is_used = "", True
        parts = [part.strip() for part in re.split(r"(?<=[.!?;])\s+", line.strip())]
        if not bullet and parts[-1].endswith(":"):
            lead, is_used = parts.pop()[:-1], False
        yield from filter(None, parts)
    if not is_used:
        yield f"{lead}:"


class _Reader:
    def __init__(self, sentence: str, known: Phrases, topic: Name | None) -> None:
        plain = re.sub(r"\*\*([^*]+)\*\*", r"\1", sentence).replace("’", "'").replace("n't ", " not ")
        plain = re.sub(r"(?i)\b(by|calls|imports|uses|include|on|following(?: \w+)?): ", r"\1 ", plain)
        self.tokens: list[str] = _TOKEN.findall(re.sub(r"(?<=\w)\(\)", "", re.sub(r"[.;!]$", "", plain)))
        self.lowered, self.known, self.at = [token.lower() for token in self.tokens], known, 0
        self.topic = topic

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

    def whereabouts(self) -> str:
        """The file or `file:line` that follows a name: "in the file F", "(F:3)", ", defined in F,"."""
        start = self.at
        opening = self.take("(", ",", *_DASHES)
        lead = self.take("which is defined in", "defined in", "defined at", "located in", "in", "from")
        self.take("the")
        self.take("file", "module")
        where = self.word()
        self.take("file", "module")
        is_aside = opening in ("(", *_DASHES)
        may_have_line = is_aside or "defined" in lead or self.peek_verb()  # "calls b in F:3" places the call
        if may_have_line and (line := self.matching(r"\d{1,9}", ", line", "on line", "at line", "line")):
            where += f":{line}"
        is_file = re.fullmatch(r"[^:]*[./][^:]*", where) or (may_have_line and re.fullmatch(_PLACE, where))
        if is_file and (lead or is_aside) and (opening != "(" or self.take(")")):
            if opening == "," and self.lowered[self.at : self.at + 1] == [","] and self.peek_verb(after=1):
                self.at += 1
            return where
        self.at = start
        return ""

    def name(self) -> Name | None:
        if self.take(*(f"{this} {whole}" for this in ("the", "this") for whole in _WHOLES), "we"):
            return Name(PROJECT)
        self.take("the")
        kind = self.take(*KIND_WORDS)
        if not (text := self.word()):
            return None
        kind = kind or self.take(*KIND_WORDS)
        if re.fullmatch(_PLACE, text):
            return Name(text.rpartition(":")[0], kind, place=text)
        start, where = self.at, self.whereabouts()
        if ":" not in where:
            return Name(text, kind, where)
        is_definition = {"defined", "located"} & set(self.lowered[start : self.at])
        return Name(text, kind, defined_at=where) if is_definition else Name(text, kind, place=where)

    def names(self) -> list[Name]:
        """A list ends before a name that is the subject of a clause of its own."""
        found: list[Name] = []
        self.take("both")
        lead = self.take(
            *(f"{the} {plural}" for the in ("the", "the following", "these") for plural in _PLURALS)
        )
        kind = _KIND_OF_PLURAL[lead.split()[-1]] if lead else ""
        self.take("the following")
        while True:
            start = self.at
            if found and not self.take(", and", ",", "and", ", as well as", "as well as"):
                return found
            is_verb = bool(found) and self.peek_verb()
            name = None if is_verb else self.name()
            if name is None:
                self.at = start
                return found
            found.append(name._replace(kind=name.kind or kind))

    def peek_verb(self, after: int = 0) -> bool:
        start = self.at
        self.at += after
        found = self.verb()
        self.at = start
        return found is not None

    def verb(self) -> _Verb | None:
        start = self.at
        self.take(*_ADVERBS)
        auxiliary = self.take("is", "are", "does", "do")
        negated = bool(self.take(*_NEGATIONS))
        self.take(*_ADVERBS)
        for length in (4, 3, 2, 1):
            said = tuple(self.lowered[self.at : self.at + length])
            phrase = ("is", *said) if auxiliary in ("is", "are") else said
            if len(said) == length and (verb := self.known.get(phrase)):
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
        file = self.matching(r"[^:]*[./][^:]*", "of", "in") if line else ""
        place = f"{file}:{line}" if line else self.matching(_PLACE, "at", "in", "see")
        pairs = [(b, a) if verb.is_passive else (a, b) for a in subjects for b in objects]
        return [Statement(a, verb.name, b, verb.negated, place) for a, b in pairs], objects

    def statements(self) -> list[Statement]:
        if self.take(*_OPENERS):
            self.take(",")
        if self.take("callers of", "known callers of") and (called := self.name()):
            self.take("include")
            return [Statement(caller, "calls", called) for caller in self.names()]
        found = list[Statement]()
        subjects = [self.topic] if self.topic and self.take("it") else self.names()
        if kind := self.take(*(f"is a {kind}" for kind in KIND_WORDS)):
            if any(subject.kind for subject in subjects):
                return []
            subjects = [subject._replace(kind=kind.split()[-1]) for subject in subjects]
            if self.take("defined in", "in"):
                return [Statement(file, "provides", name) for file in self.names() for name in subjects]
            if not self.take("that"):
                return []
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


def read(sentence: str, known: Phrases, topic: Name | None = None) -> tuple[list[Statement], str]:
    """The statements, and a closing aside such as "to hash passwords", which nothing can check.

    `topic` is what an opening "it" stands for.
    """
    reader = _Reader(sentence, known, topic)
    if len(reader.tokens) > 200 or not (found := reader.statements()):
        return [], ""
    rest = reader.tokens[reader.at :]
    return (found, " ".join(rest)) if not rest or reader.take(*_ASIDES) else ([], "")


def topic_of(statements: Sequence[Statement], sentence: str) -> Name | None:
    """What "it" means in the next sentence: the first thing named, if every statement is about it."""
    ends = [{one.subject, one.object} for one in statements]
    first = min(set().union(*ends), key=lambda name: sentence.find(name.text), default=None)
    return first._replace(place="") if first and all(first in pair for pair in ends) else None


def asked(question: str, known: Phrases) -> list[Statement]:
    """What "yes" says in reply to "Does a call b?" or "Is a called by b?"."""
    first, _, rest = question.strip().removesuffix("?").partition(" ")
    if first.lower() in ("is", "are"):
        rest = rest.replace(" ", " is ", 1)
    found, aside = read(rest, known) if first.lower() in ("does", "do", "is", "are") else ([], "")
    return found if len(found) == 1 and not aside and not found[0].negated else []
