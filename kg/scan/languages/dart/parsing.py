"""One Dart file: its directives, its declarations, and the calls in each."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from kg.model.names import VALUE_FORMS
from kg.scan.languages.dart.bodies import Body
from kg.scan.languages.dart.libraries import Dart, Directive
from kg.scan.languages.dart.tokens import Tokens, is_name, is_string
from kg.scan.languages.dart.types import dotted_at, generic_block, type_at, type_before, types_in
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.recorder import Recorder
from kg.scan.languages.scoped.records import UNKNOWN, Chain, Overload, Rules, Step, TypeRecord, join
from kg.scan.reader import Parsed, Place, Symbol
from kg.scan.signatures import comment_above
from kg.scan.syntax import symbol_hashes

_MODIFIERS = frozenset({"abstract", "base", "final", "interface", "sealed", "augment"})
_LONGEST_LINE = 1_000
_BASE_WORDS = ("extends", "with", "implements", "on", "=")
_NOT_NAMES = frozenset(
    {"Function", "static", "final", "const", "late", "external", "abstract", "typedef", "var"}
)


class _Definition(NamedTuple):
    """A definition's form, and the tokens where its parts are."""

    form: str
    start: int
    head: int  # the first after its annotations
    name: int
    body: int
    end: int


def parse(path: str, text: str) -> Parsed:
    file, root = _File(Tokens(text)), Block(None)
    for start, head, end in file.declarations(0, len(file.tokens)):
        file.top_level(start, head, end, root)
    file.outline |= file.directives
    symbols = list(file.symbols())
    return file.parsed(symbols, file.tokens.problem, {s.name for s in symbols if s.form not in VALUE_FORMS})


class _File(Recorder):
    platform = Dart.name
    rules = Rules(
        "dart", calls_construct=True, inherited_last=True, extensions=True, functions_are_values=True
    )

    def __init__(self, tokens: Tokens) -> None:
        super().__init__()
        self.tokens = tokens
        self.directives: dict[str, list[Directive]] = {}
        self._extended: Chain = ()  # the type that the extension being read is on
        self._definitions: dict[str, list[_Definition]] = {}

    def _add_symbol(self, name: str, block: Block, definition: _Definition) -> str:
        if not name or block.symbol is None:
            return ""
        self._definitions.setdefault(join(block.symbol, name), []).append(definition)
        return join(block.symbol, name)

    def symbols(self) -> Iterator[Symbol]:
        source, spans, lines = self.tokens.source, self.tokens.spans, self.tokens.lines
        encoded = source.encode("utf-8", "replace")
        line_starts = [0, *accumulate(len(line) + 1 for line in encoded.split(b"\n"))]
        for name, definitions in self._definitions.items():
            overloads = [each for each in definitions if each.form not in VALUE_FORMS] or definitions
            whole, nameless = [], []
            for _, start, _, named, _, end in overloads:
                first, last = spans[start][0], spans[end - 1][1]
                whole.append(source[first:last].encode("utf-8", "replace"))
                rest = source[first : spans[named][0]] + source[spans[named][1] : last]
                nameless.append(rest.encode("utf-8", "replace"))
            form, start, head, named, body, end = overloads[0]
            is_first_on_line = not start or lines[start - 1] < lines[start]
            yield Symbol(
                name,
                form,
                lines[named],
                lines[overloads[-1].end - 1],
                lines[named if form in ("class", "type") else min(body, end - 1)],
                *symbol_hashes(whole, nameless),
                self._place(head, max(head, min(body, end) - 1)),
                comment_above(encoded, line_starts[lines[start] - 1], lines[start])
                if is_first_on_line
                else None,
            )

    def _place(self, first: int, last: int) -> Place:
        source, (start, _), (last_start, end) = (
            self.tokens.source,
            self.tokens.spans[first],
            self.tokens.spans[last],
        )

        def column(position: int) -> int:
            before = source[max(0, position - _LONGEST_LINE) : position].rpartition("\n")[2]
            return len(before.encode("utf-8", "replace"))

        end_line = self.tokens.lines[last] + source.count("\n", last_start, end)
        return Place(self.tokens.lines[first], column(start), end_line, column(end))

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
            self._class(start, head, word, end, block)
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

    def _class(self, start: int, head: int, word: int, end: int, block: Block) -> None:
        tokens, named = self.tokens, word + 1
        while tokens[named] in ("type", "const") and is_name(tokens[named + 1]) and tokens[named + 1] != "on":
            named += 1
        name = tokens[named] if is_name(tokens[named]) and tokens[named] != "on" and named < end else ""
        inner = generic_block(tokens, named + 1 if name else named, block)
        body = next((index for index in tokens.level(named, end) if tokens[index] == "{"), end)
        inner.owner = self._add_symbol(name, block, _Definition("class", start, head, named, body, end))
        bases: dict[str, list[Chain]] = {}
        clause = ""
        for index in tokens.level(named, body):
            if tokens[index] in _BASE_WORDS:
                clause = tokens[index]
            elif tokens[index] == "<":
                Body(self, tokens, Block(inner), tokens.after(index)).read(index)
            elif clause and is_name(tokens[index]) and tokens[index + 1] != ".":
                base = dotted_at(tokens, index)
                bases.setdefault(clause, []).append(type_at(tokens, index - 2 * base.count("."), inner))
                mode = (
                    records.BASE if name and (tokens[word], clause) != ("extension", "on") else records.TYPE
                )
                if not inner.local_type(base):
                    self.refer([Step(base, mode, line=tokens.lines[index])], inner)
        mixins = bases.pop("with", [])[::-1]  # the last one wins
        others = [base for group in bases.values() for base in group]
        self.add_type(
            name,
            block,
            inner,
            TypeRecord(inner.owner, block.scope, mixins + others, (), "", list(inner.types)),
        )
        self.superclasses[inner.home or ""] = next(iter(bases.get("extends", ())), UNKNOWN)
        self._extended = next(iter(bases.get("on", ())), ()) if tokens[word] == "extension" else ()
        if body < end:
            self._body(body, inner, tokens[word] == "enum")
        self._extended = ()

    def _body(self, brace: int, block: Block, is_enum: bool) -> None:
        tokens = self.tokens
        first, stop = brace + 1, tokens.after(brace) - 1
        if is_enum:  # its values come before its members
            first = next((i + 1 for i in tokens.level(first, stop) if tokens[i] == ";"), stop)
            for index in tokens.level(brace + 1, first):
                if is_name(tokens[index]) and tokens[index - 1] not in (".", "@"):
                    end = next((i for i in tokens.level(index, first) if tokens[i] in (",", ";")), first)
                    symbol = self._add_symbol(
                        tokens[index], block, _Definition("field", index, index, index, end, end)
                    )
                    self.add_value(tokens[index], block, records.THIS, symbol)
                    Body(self, tokens, Block(block), end).read(index + 1)
        for start, head, end in self.declarations(first, stop):
            self._member(start, head, end, block)

    def _member(self, start: int, head: int, end: int, block: Block) -> None:
        tokens = self.tokens
        named, rest = self._function_name(head, end)
        equals = next((i for i in tokens.level(head, end) if tokens[i] == "="), None)
        named = head + 1 if tokens[head] == "typedef" and equals else named
        if named is None:
            self._variables(start, head, end, block)
            return
        inner = generic_block(tokens, named + 1, block)
        if tokens[head] == "typedef":
            symbol = self._add_symbol(tokens[named], block, _Definition("type", start, head, named, end, end))
            bases = [type_at(tokens, equals + 1, inner)] if equals else []
            self.add_type(
                tokens[named], block, inner, TypeRecord(symbol, block.scope, bases, (), "", list(inner.types))
            )
            Body(self, tokens, Block(inner), end).read(named + 1)
            return
        if tokens[named] != block.home:  # the unnamed constructor is the class
            body = tokens.after(rest) if tokens[rest] == "(" else rest
            self._function(
                _Definition("method" if block.in_type else "function", start, head, named, body, end),
                rest,
                block,
                inner,
            )
        Body(self, tokens, Block(inner), named - 2 if tokens[named - 1] == "." else named).read(start)
        Body(self, tokens, Block(inner), end).read(rest)

    def _function(self, definition: _Definition, rest: int, block: Block, inner: Block) -> None:
        """`rest` is the token that opens its parameters, or a getter's body."""
        tokens, named = self.tokens, definition.name
        name = (
            "".join(tokens[i] for i in range(named, rest)) if tokens[named] == "operator" else tokens[named]
        )
        symbol = self._add_symbol(name, block, definition)
        inner.owner = symbol or block.owner
        overload = Overload(
            symbol, block.scope, type_before(tokens, named, inner), variables=list(inner.types)
        )
        if tokens[rest] == "(":
            overload = overload._replace(parameters=types_in(tokens, rest, inner))
        if dotted_at(tokens, named) == f"{block.home}.{name}":
            overload = overload._replace(result=records.typed(block.home or ""), flags=["constructor"])
        overloads = [overload]
        if tokens[named - 1] == "get":
            overloads.append(
                overload._replace(result=type_before(tokens, named - 1, inner), flags=["property"])
            )
        for each in overloads:
            self.add_overload(name, block, each)
            if self._extended and block.parent and tokens[definition.head] != "static":
                extension = each._replace(receiver=self._extended, variables=[*each.variables, *block.types])
                self.add_overload(f"on {name}", block.parent, extension)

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

    def _variables(self, start: int, head: int, end: int, block: Block) -> None:
        tokens, expects_name, named = self.tokens, True, []
        for index in tokens.level(head, end):
            expects_name |= tokens[index] == ","
            if expects_name and is_name(tokens[index]) and tokens[index + 1] in ("=", ",", ";"):
                expects_name = False
                named.append(index)
        body, form = Body(self, tokens, Block(block), end), "field" if block.in_type else "variable"
        for index, following in zip(named, [*named[1:], end + 1], strict=False):
            first = (start, head) if index == named[0] else (index, index)
            symbol = self._add_symbol(
                tokens[index], block, _Definition(form, *first, index, following - 1, following - 1)
            )
            self.add_value(tokens[index], block, body.declared(index, block), symbol)
        body.read(start, but=named)
