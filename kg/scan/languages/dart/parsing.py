"""One Dart file: its directives, its declarations, and the calls in each."""

from collections.abc import Iterator
from typing import NamedTuple

from kg.scan.languages.dart.bodies import dotted_at, read_body, value_of
from kg.scan.languages.dart.libraries import Dart, Directive
from kg.scan.languages.dart.tokens import Tokens, is_name, is_string
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.recorder import Recorder
from kg.scan.languages.scoped.records import UNKNOWN, Overload, Rules, Step, TypeRecord, join
from kg.scan.reader import Parsed, Symbol
from kg.scan.syntax import symbol_hashes

_MODIFIERS = frozenset({"abstract", "base", "final", "interface", "sealed", "augment"})
_BASE_WORDS = ("extends", "with", "implements", "on", "=")
_NOT_NAMES = frozenset(
    {"Function", "static", "final", "const", "late", "external", "abstract", "typedef", "var"}
)


class _Definition(NamedTuple):
    """A definition's form, and the tokens where its parts are."""

    form: str
    start: int
    name: int
    body: int
    end: int


def parse(path: str, text: str) -> Parsed:
    file, root = _File(Tokens(text)), Block(None)
    for start, head, end in file.declarations(0, len(file.tokens)):
        file.top_level(start, head, end, root)
    file.outline |= file.directives
    return file.parsed(list(file.symbols()), file.tokens.problem)


class _File(Recorder):
    platform = Dart.name
    rules = Rules(calls_construct=True, inherited_last=True)

    def __init__(self, tokens: Tokens) -> None:
        super().__init__()
        self.tokens = tokens
        self.directives: dict[str, list[Directive]] = {}
        self._definitions: dict[str, list[_Definition]] = {}

    def _add_symbol(self, name: str, block: Block, definition: _Definition) -> str:
        if not name or block.symbol is None:
            return ""
        self._definitions.setdefault(join(block.symbol, name), []).append(definition)
        return join(block.symbol, name)

    def symbols(self) -> Iterator[Symbol]:
        source, spans, lines = self.tokens.source, self.tokens.spans, self.tokens.lines
        for name, overloads in self._definitions.items():
            whole, nameless = [], []
            for _, start, named, _, end in overloads:
                first, last = spans[start][0], spans[end - 1][1]
                whole.append(source[first:last].encode("utf-8", "replace"))
                rest = source[first : spans[named][0]] + source[spans[named][1] : last]
                nameless.append(rest.encode("utf-8", "replace"))
            form, _, named, body, end = overloads[0]
            its_lines = lines[named], lines[overloads[-1].end - 1], lines[min(body, end - 1)]
            yield Symbol(name, form, *its_lines, *symbol_hashes(whole, nameless))

    def declarations(self, index: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """Each declaration's first token, its first after annotations, and its end."""
        tokens = self.tokens
        while index < stop:
            start = index
            while tokens[index] == "@":
                index += 2
                while tokens[index] == ".":
                    index += 2
                while tokens[index] in ("(", "<") and tokens.spans[index][0] == tokens.spans[index - 1][1]:
                    index = tokens.after(index)
            head, index = index, self._end(index, stop)
            if head < index:
                yield start, head, index

    def _end(self, index: int, stop: int) -> int:
        tokens = self.tokens
        is_expression = has_initializers = False
        while index < stop:
            token, before, index = tokens[index], tokens[index - 1], tokens.after(index)
            has_initializers |= token == ":" and before == ")" and not is_expression
            is_operator = "operator" in (before, tokens[index - 3], tokens[index - 4])
            is_expression |= token == "=>" or (token == "=" and not has_initializers and not is_operator)
            is_literal = has_initializers and tokens[index] in (",", ";", "{", ".", "..")
            if token == ";" or (token == "{" and not is_expression and not is_literal):
                break
        return min(index, stop)

    def top_level(self, start: int, head: int, end: int, block: Block) -> None:
        tokens, word = self.tokens, head
        while tokens[word] in _MODIFIERS or (tokens[word], tokens[word + 1]) == ("mixin", "class"):
            word += 1
        if tokens[head] in ("import", "export", "part") and (
            is_string(tokens[head + 1]) or tokens[head + 1] == "of"
        ):
            self._directive(head, end, block)
        elif tokens[word] in ("class", "mixin", "enum", "extension") and tokens[word + 1] not in ("(", "="):
            self._class(start, word, end, block)
        elif tokens[head] != "library":
            self._member(start, head, end, block)

    def _directive(self, head: int, end: int, block: Block) -> None:
        tokens = self.tokens
        level = list(tokens.level(head + 1, end))
        uris = [(tokens[i].lstrip("r").strip("'\""), tokens.lines[i]) for i in level if is_string(tokens[i])]
        if tokens[head + 1] == "of":
            self.outline["part of"] = uris[0][0] if uris else ""
            return
        clauses: dict[str, list[str]] = {}
        clause = ""
        for token in (tokens[i] for i in level):
            if token in ("as", "show", "hide"):
                clause = token
            elif is_name(token):
                clauses.setdefault(clause, []).append(token)
        for uri, line in uris:
            self.refer(
                [Step(uri, records.INCLUDE if tokens[head] == "part" else records.LIBRARY, line=line)], block
            )
        # Of a conditional import's libraries, the analyzer too takes the first.
        prefix, show, hide = (clauses.get(word, []) for word in ("as", "show", "hide"))
        self.directives.setdefault(tokens[head], []).append(
            Directive(uris[0][0], "".join(prefix), show, hide)
        )

    def _class(self, start: int, word: int, end: int, block: Block) -> None:
        tokens, named, inner = self.tokens, word + 1, Block(block)
        while tokens[named] in ("type", "const") and is_name(tokens[named + 1]) and tokens[named + 1] != "on":
            named += 1
        name = tokens[named] if is_name(tokens[named]) and tokens[named] != "on" and named < end else ""
        inner.owner = self._add_symbol(name, block, _Definition("class", start, named, named, end))
        bases: list[str] = []
        clause, body = "", None
        for index in tokens.level(named, end):
            if tokens[index] in _BASE_WORDS:
                clause = tokens[index]
            elif tokens[index] == "{":
                body = index
            elif clause and is_name(tokens[index]) and tokens[index + 1] != ".":
                base = dotted_at(tokens, index)
                bases.insert(0 if clause == "with" else len(bases), base)  # the last mixin wins
                if name and (tokens[word], clause) != ("extension", "on"):
                    self.refer([Step(base, records.BASE, line=tokens.lines[index])], inner)
        self.add_type(name, block, inner, TypeRecord(inner.owner, block.scope, bases))
        if body is not None:
            self._body(body, inner, tokens[word] == "enum")

    def _body(self, brace: int, block: Block, is_enum: bool) -> None:
        tokens = self.tokens
        first, stop = brace + 1, tokens.after(brace) - 1
        if is_enum:  # its values come before its members
            first = next((i + 1 for i in tokens.level(first, stop) if tokens[i] == ";"), stop)
            for index in tokens.level(brace + 1, first):
                if is_name(tokens[index]) and tokens[index - 1] not in (".", "@"):
                    self.add_value(tokens[index], block, (Step("this", records.SELF),))
            read_body(self, tokens, brace + 1, first, Block(block))
        for start, head, end in self.declarations(first, stop):
            self._member(start, head, end, block)

    def _member(self, start: int, head: int, end: int, block: Block) -> None:
        tokens, inner = self.tokens, Block(block)
        named, rest = self._function_name(head, end)
        if tokens[head] == "typedef":
            named = head + 1 if any(tokens[i] == "=" for i in tokens.level(head, end)) else named
            if named is not None:
                symbol = self._add_symbol(tokens[named], block, _Definition("type", start, named, named, end))
                self.add_type(tokens[named], block, inner, TypeRecord(symbol, block.scope))
            return
        if named is None:
            self._variables(head, end, block)
        elif tokens[named] != block.home:  # the unnamed constructor is the class
            name = (
                "".join(tokens[i] for i in range(named, rest))
                if tokens[named] == "operator"
                else tokens[named]
            )
            body = tokens.after(rest) if tokens[rest] == "(" else rest
            form = "method" if block.in_type else "function"
            symbol = self._add_symbol(name, block, _Definition(form, start, named, body, end))
            inner.owner = symbol or block.owner
            if dotted_at(tokens, named) == f"{block.home}.{name}":
                overload = Overload(
                    symbol, block.scope, records.typed(block.home or ""), flags=["constructor"]
                )
            else:
                overload = Overload(
                    symbol, block.scope, UNKNOWN if tokens[rest] != "(" else value_of(tokens, named)
                )
            self.add_overload(name, block, overload)
        read_body(self, tokens, rest, end, inner)

    def _function_name(self, head: int, end: int) -> tuple[int | None, int]:
        """The name of a function, getter or operator, and the token where its parameters or body begin."""
        tokens = self.tokens
        for index in tokens.level(head, end):
            token, following = tokens[index], index + 1
            if token in ("=", "=>", "{", ";"):
                break
            if token == "operator" and tokens[following] not in (";", "(") and tokens[following + 1] != ";":
                return index, next(
                    (i for i in range(following, min(index + 5, end)) if tokens[i] == "("), following
                )
            if token == "get" and is_name(tokens[following]):
                return following, following + 1
            following = tokens.after(following) if tokens[following] == "<" else following
            if is_name(token) and token not in _NOT_NAMES and tokens[following] == "(":
                return index, following
        return None, head

    def _variables(self, head: int, end: int, block: Block) -> None:
        tokens, expects_name = self.tokens, True
        for index in tokens.level(head, end):
            expects_name |= tokens[index] == ","
            if expects_name and is_name(tokens[index]) and tokens[index + 1] in ("=", ",", ";"):
                expects_name = False
                self.add_value(tokens[index], block, value_of(tokens, index))
