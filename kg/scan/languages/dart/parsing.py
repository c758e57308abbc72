"""One Dart file: its directives, its declarations, and the calls in each."""

from collections.abc import Iterator
from typing import Any

from kg.scan.languages.dart.bodies import calls, type_before
from kg.scan.languages.dart.tokens import Tokens, is_name, is_string
from kg.scan.reader import Parsed, Symbol
from kg.scan.syntax import symbol_hashes

_MODIFIERS = frozenset({"abstract", "base", "final", "interface", "sealed", "augment"})
_BASE_WORDS = ("extends", "with", "implements", "on", "=")
_NOT_NAMES = frozenset(
    {"Function", "static", "final", "const", "late", "external", "abstract", "typedef", "var"}
)


def parse(path: str, text: str) -> Parsed:
    file = _File(Tokens(text))
    for start, head, end in file.declarations(0, len(file.tokens)):
        file.top_level(start, head, end)
    references = {"directives": file.directives, "rows": file.rows}
    return Parsed(list(file.symbols()), file.outline, references, (), file.tokens.problem)


class _File:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.outline: dict[str, Any] = {}
        self.directives: list[list[Any]] = []  # keyword, URI, line
        self.rows: list[list[Any]] = []  # kind, symbol, line, then what the kind needs
        self._definitions: dict[str, list[tuple[str, int, int, int, int]]] = {}

    def symbols(self) -> Iterator[Symbol]:
        source, spans, lines = self.tokens.source, self.tokens.spans, self.tokens.lines
        for name, overloads in self._definitions.items():
            whole, nameless = [], []
            for _, start, named, _, end in overloads:
                first, last = spans[start][0], spans[end - 1][1]
                whole.append(source[first:last].encode("utf-8", "replace"))
                rest = source[first : spans[named][0]] + source[spans[named][1] : last]
                nameless.append(rest.encode("utf-8", "replace"))
            kind, _, named, body, end = overloads[0]
            last_line = lines[overloads[-1][4] - 1]
            yield Symbol(
                name,
                kind,
                lines[named],
                last_line,
                lines[min(body, end - 1)],
                *symbol_hashes(whole, nameless),
            )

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

    def _level(self, index: int, end: int) -> Iterator[int]:
        """The tokens that no bracket encloses; a bracketed group counts as its opener."""
        while index < end:
            yield index
            index = self.tokens.after(index)

    def top_level(self, start: int, head: int, end: int) -> None:
        tokens, word = self.tokens, head
        while tokens[word] in _MODIFIERS or (tokens[word], tokens[word + 1]) == ("mixin", "class"):
            word += 1
        if tokens[head] in ("import", "export", "part") and (
            is_string(tokens[head + 1]) or tokens[head + 1] == "of"
        ):
            self._directive(head, end)
        elif tokens[word] in ("class", "mixin", "enum", "extension") and tokens[word + 1] not in ("(", "="):
            self._class(start, word, end)
        elif tokens[head] != "library":
            self._member(start, head, end, "")

    def _directive(self, head: int, end: int) -> None:
        tokens = self.tokens
        level = list(self._level(head + 1, end))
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
        self.directives += [[tokens[head], uri, line] for uri, line in uris]
        # Of a conditional import's libraries, the analyzer too takes the first.
        entry = [uris[0][0], "".join(clauses.get("as", [])), clauses.get("show"), clauses.get("hide", [])]
        self.outline.setdefault(tokens[head], []).append(entry)

    def _class(self, start: int, word: int, end: int) -> None:
        tokens, named = self.tokens, word + 1
        while tokens[named] in ("type", "const") and is_name(tokens[named + 1]) and tokens[named + 1] != "on":
            named += 1
        name = tokens[named] if is_name(tokens[named]) and tokens[named] != "on" and named < end else ""
        owner = name or f"extension@{len(self.outline)}"
        if name:
            self._definitions.setdefault(name, []).append(("class", start, named, named, end))
            self.outline[f"top {name}"] = "class"
        bases: dict[str, list[list[str]]] = {}
        clause = ""
        for index in self._level(named, end):
            if tokens[index] in _BASE_WORDS:
                clause = tokens[index]
            elif tokens[index] == "{":
                self._body(index, owner, tokens[word] == "enum")
            elif clause and is_name(tokens[index]) and tokens[index + 1] != ".":
                base = [tokens[index - 2], tokens[index]] if tokens[index - 1] == "." else [tokens[index]]
                bases.setdefault(clause, []).append(base)
                if name and (tokens[word], clause) != ("extension", "on"):
                    self.rows.append(["base", name, tokens.lines[index], base])
        mixins = bases.pop("with", [])[::-1]
        self.outline[f"bases {owner}"] = mixins + [base for group in bases.values() for base in group]

    def _body(self, brace: int, owner: str, is_enum: bool) -> None:
        first, stop = brace + 1, self.tokens.after(brace) - 1
        if is_enum:  # its values come before its members
            values, first = (
                first,
                next((i + 1 for i in self._level(first, stop) if self.tokens[i] == ";"), stop),
            )
            for index in self._level(values, first):
                if is_name(self.tokens[index]) and self.tokens[index - 1] not in (".", "@"):
                    self.outline[f"member {owner}.{self.tokens[index]}"] = ["variable", owner]
            self.rows += calls(self.tokens, values, first, owner, owner)
        for start, head, end in self.declarations(first, stop):
            self._member(start, head, end, owner)

    def _member(self, start: int, head: int, end: int, owner: str) -> None:
        tokens, is_named = self.tokens, "@" not in owner
        named, rest = self._function_name(head, end)
        symbol = owner if is_named else ""
        if tokens[head] == "typedef":
            equals = next((i for i in self._level(head, end) if tokens[i] == "="), None)
            named = head + 1 if equals else named
            if named is not None:
                self._definitions.setdefault(tokens[named], []).append(("type", start, named, named, end))
                self.outline[f"top {tokens[named]}"] = "type"
            return
        if named is None:
            self._variables(head, end, owner)
        else:
            name = tokens[named] + "".join(
                tokens[i] for i in range(named + 1, rest) if tokens[named] == "operator"
            )
            is_constructor = owner in (name, tokens[named - 2] if tokens[named - 1] == "." else None)
            if is_named and name != owner:  # the unnamed constructor is the class
                symbol = f"{owner}.{name}" if owner else name
                body = tokens.after(rest) if tokens[rest] == "(" else rest
                self._definitions.setdefault(symbol, []).append(
                    ("method" if owner else "function", start, named, body, end)
                )
            kind = "constructor" if is_constructor else "function" if is_named else "variable"
            if name != owner:
                self.outline[f"member {owner}.{name}" if owner else f"top {name}"] = [kind] if owner else kind
        self.rows += calls(tokens, head if named is None else rest, end, symbol, owner)

    def _function_name(self, head: int, end: int) -> tuple[int | None, int]:
        """The name of a function, getter or operator, and the token where its parameters or body begin."""
        tokens = self.tokens
        for index in self._level(head, end):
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

    def _variables(self, head: int, end: int, owner: str) -> None:
        tokens, expects_name = self.tokens, True
        for index in self._level(head, end):
            expects_name |= tokens[index] == ","
            if expects_name and is_name(tokens[index]) and tokens[index + 1] in ("=", ",", ";"):
                expects_name = False
                if owner:
                    self.outline[f"member {owner}.{tokens[index]}"] = [
                        "variable",
                        *type_before(tokens, index),
                    ]
                else:
                    self.outline[f"top {tokens[index]}"] = "variable"
