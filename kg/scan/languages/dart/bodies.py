"""The chains in the code of one Dart declaration."""

from collections.abc import Sequence

from kg.scan.frameworks.table import table_for
from kg.scan.languages.dart.tokens import Tokens, is_name, is_string
from kg.scan.languages.dart.types import items, type_before, types_in
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.recorder import Recorder
from kg.scan.languages.scoped.records import UNKNOWN, Chain, FrameworkUse, Given, Step

# A name after one of these is used, not declared; one of these before `(` is no call.
_KEYWORDS = frozenset(
    """
    as assert async await case catch const do else final for if in is late new on return rethrow switch sync
    throw try var void when while yield Function true false null break continue default extends
    """.split()  # noqa: SIM905
)
_DECLARING = frozenset({"final", "var", "const", "late", "void"})
_PREFIXES = ("const", "new", "await")
_ENDS = (",", ")", ";", "..", "?..", "??", "]", "}")
_AFTER_A_DECLARED_NAME = frozenset({"=", ";", ",", "(", ")", "]", "}", ":", "=>", "&", "in", "when"})
_MOST_ARGUMENTS = 12
_TESTS = frozenset({"if", "while", "switch", "for"})
_DOTS = (".", "?.", "..", "?..")


def _is_declared(tokens: Tokens, index: int) -> bool:
    """Whether the name here follows a type, and so declares something."""
    following = tokens.after(index + 1) if tokens[index + 1] == "<" else index + 1
    if tokens[following] not in _AFTER_A_DECLARED_NAME:
        return False
    before = index - 1
    if tokens[before] == "?" and tokens.spans[before][0] == tokens.spans[before - 1][1]:
        before -= 1
    if tokens[before] == ")":
        return tokens[tokens.partner.get(before, 0) - 1] == "Function"
    if tokens[before] in _DECLARING:
        return tokens[before] != "const" or tokens[index + 1] == "="
    if tokens[before] == ">":
        return before in tokens.partner
    return is_name(tokens[before]) and (tokens[before] not in _KEYWORDS or tokens[before] == "Function")


def _opens_parameters(tokens: Tokens, index: int) -> bool:
    if tokens[index] != "(" or tokens[index - 1] in _TESTS:
        return False
    return tokens[tokens.after(index)] in ("{", "=>", "async", "sync")


class Body:
    """Reads a stretch of tokens once, from left to right. An expression's key is its first token."""

    def __init__(self, recorder: Recorder, tokens: Tokens, block: Block, end: int) -> None:
        self._recorder, self._tokens = recorder, tokens
        self._blocks = [(end, block)]  # each with the token after it
        self._taken: set[int] = set()  # names that an earlier chain or list has dealt with
        self._cascades: dict[int, Chain] = {}  # the receiver of each `..`

    def read(self, start: int, but: Sequence[int] = ()) -> None:
        self._taken.update(but)
        tokens, binding_until = self._tokens, -1  # in a pattern, a name needs no type before it
        for index in range(start, self._blocks[0][0]):
            while self._blocks[-1][0] <= index:
                self._blocks.pop()
            token, block = tokens[index], self._blocks[-1][1]
            if token in ("(", "[", "{") and tokens[index - 1] in ("var", "final"):
                binding_until = max(binding_until, tokens.after(index))
            elif _opens_parameters(tokens, index) and not tokens[index - 1][:1].isupper():
                self._function(index, block)
            elif (token == "{" and tokens[index - 1] not in ("(", ",")) or (
                token == "(" and tokens[index - 1] == "for"
            ):
                self._enter(
                    self._body_end(tokens.after(index)) if token == "(" else tokens.after(index), block
                )
            elif is_name(token) and token not in _KEYWORDS and index not in self._taken:
                is_bound = index < binding_until and tokens[index + 1] in _ENDS and not token[0].isupper()
                if tokens[index - 1] not in _DOTS and (is_bound or _is_declared(tokens, index)):
                    self._recorder.bind(token, block, self.declared(index, block))
                elif tokens[index + 1] != ":" or tokens[index - 1] not in (
                    "(",
                    ",",
                ):  # else an argument's label
                    self._expression(index, block)

    def _enter(self, end: int, outer: Block) -> Block:
        self._blocks.append((min(end, self._blocks[-1][0]), Block(outer)))
        return self._blocks[-1][1]

    def _body_end(self, index: int) -> int:
        """The token after the braces that start here, or after the expression."""
        tokens, end = self._tokens, self._blocks[-1][0]
        while tokens[index] in ("async", "sync", "*"):
            index += 1
        if tokens[index] == "{":
            return tokens.after(index)
        return next((i for i in tokens.level(index, end) if tokens[i] in (",", ";", ")", "]", "}")), end)

    def _function(self, opener: int, block: Block) -> None:
        """Bind the parameters of a function or a lambda that have no type."""
        tokens, closer = self._tokens, self._tokens.after(opener)
        inner, listed = self._enter(self._body_end(closer), block), items(tokens, opener)
        for position, index in enumerate(listed):
            for name in items(tokens, index) if tokens[index] in ("[", "{") else [index]:
                if tokens[name + 1] in (",", ")", "]", "}", "="):
                    self._recorder.bind(tokens[name], inner, self._recorder.parameter_of(opener, position))
                    self._taken.add(name)
        values = [self._recorder.number(closer + 1)] if tokens[closer] == "=>" else []
        self._recorder.refer([Step("", records.LAMBDA, len(listed), values=values)], block, key=opener)

    def declared(self, name: int, block: Block) -> Chain:
        """What a variable stands for: its type, or what it is first given."""
        tokens = self._tokens
        value = type_before(tokens, name, block)
        if tokens[name + 1] in ("(", "<"):
            return records.built_in(records.FUNCTION_TYPE, value)
        if value != UNKNOWN or tokens[name - 1] not in _DECLARING or tokens[name + 1] not in ("=", "in"):
            return value
        initial = records.either(self._recorder.number(name + 2))
        return initial if tokens[name + 1] == "=" else records.implied(initial, records.EACH)

    def _expression(self, first: int, block: Block) -> None:
        tokens, before = self._tokens, self._tokens[first - 1]
        steps, following = self._chain(first, block)
        self._taken.update(tokens.level(first, following))
        is_pattern = (tokens[following] == "=>" and before in ("{", ",")) or before in ("@", "case")
        if is_pattern:  # `Circle(:var radius) =>`
            steps = [
                step._replace(mode=records.NAME) if step.mode == records.CALL else step for step in steps
            ]
        if before in _DOTS:
            steps = [*self._cascades.get(first - 1, UNKNOWN), *steps]
        while tokens[first - 1] in _PREFIXES:
            first -= 1
        if tokens[first] == "await":
            steps.append(Step("await", records.THROUGH))
        key = first if tokens[following] in _ENDS and before not in _DOTS else None
        number = self._recorder.refer(self._recorder.without_locals(steps, 0, block)[0], block, key=key)
        self._note_frameworks(number, first, following)
        receiver = self._cascades.get(first - 1, UNKNOWN) if before in _DOTS else records.either(number)
        if tokens[following] == "=" and before in ("..", "?.."):  # `..size = 1..open()`
            later = tokens.level(following, min(following + 50, self._blocks[-1][0]))
            following = next((i for i in later if tokens[i] in _ENDS), following)
        if tokens[following] in ("..", "?.."):
            self._cascades.setdefault(following, receiver)

    def _note_frameworks(self, number: int, first: int, end: int) -> None:
        """Record `Platform.environment['HOME']` and its like, which end a chain and take one plain string."""
        tokens, steps = self._tokens, self._recorder.steps(number)
        end -= tokens[end - 1] == "!"
        opener = tokens.partner.get(end - 1, first)
        if opener > first and is_string(text := tokens[opener + 1]) and tokens[opener + 2] in (",", ")", "]"):
            is_index = tokens[opener] == "["
            index = max(i for i, step in enumerate(steps) if step.line or not i)
            if table_for(self._recorder.platform).wants(tokens[opener - 1]) and "$" not in text:
                given = [Given("", [text.lstrip("r")[1:-1]])]
                self._recorder.framework_uses.append(
                    FrameworkUse("index" if is_index else "call", number, index, given, (first, end))
                )

    def _chain(self, index: int, block: Block) -> tuple[list[Step], int]:
        """The steps of the chain that starts at a name, and the token after it."""
        tokens, steps = self._tokens, list[Step]()
        while True:
            step, following = Step(tokens[index], line=tokens.lines[index]), index + 1
            if tokens[following] == "<" and tokens[tokens.after(following)] in ("(", "."):
                step = step._replace(types=types_in(tokens, following, block))
                following = tokens.after(following)
            if step.name in ("this", "super"):
                step = Step(step.name, records.SELF)
            if tokens[following] == "(":
                if step.name == "new" and steps:  # `Till.new()`
                    step = steps.pop()
                step = self._called(step, following, block)
                following = tokens.after(following)
            steps.append(step)
            while tokens[following] in ("!", "["):
                if tokens[following] == "[":
                    steps.append(Step("operator[]", records.CALL))
                following = tokens.after(following)
            if tokens[following] not in (".", "?.") or not is_name(tokens[following + 1]):
                return steps, following
            index = following + 1

    def _called(self, step: Step, opener: int, block: Block) -> Step:
        positional = [i for i in items(self._tokens, opener)[:_MOST_ARGUMENTS] if self._tokens[i + 1] != ":"]
        values = [self._recorder.number(index) for index in positional]
        if step.mode != records.SELF:
            return step._replace(mode=records.CALL, values=values)
        made = self._recorder.constructed(block, of_base=step.name == "super")[0]
        return (
            made._replace(mode=records.NEW, line=self._tokens.lines[opener])
            if made.mode == records.TYPE
            else made
        )
