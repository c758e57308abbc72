"""Collects one file's records, whether its reader walks a syntax tree or a list of tokens."""

from collections.abc import Collection, Sequence
from typing import ClassVar

from kg.checkout.text import Unreadable
from kg.model import limits
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block, Local
from kg.scan.languages.scoped.records import (
    UNKNOWN,
    Chain,
    FrameworkUse,
    Import,
    Overload,
    Reference,
    References,
    Rules,
    Scope,
    Step,
    TypeRecord,
    Value,
    join,
)
from kg.scan.reader import Parsed, Symbol

_DEEPEST_INFERENCE = 4  # variables and arguments followed for a type that other files see
_MOST_INFERRED_ARGUMENTS = 4


class Recorder:
    """Local variables end here: a use of one is rewritten as its type, or as the expression it was given."""

    platform: ClassVar[str]
    rules: ClassVar[Rules]
    variables_hide_calls: ClassVar[bool] = True

    def __init__(self) -> None:
        self.scopes = {"": Scope(None, "")}
        self.imports: dict[str, list[Import]] = {}
        self.type_records: dict[str, TypeRecord] = {}
        self.superclasses: dict[str, Chain] = {}  # of types whose first base is another, such as a mixin
        self.outline: dict[str, object] = {"rules": self.rules}  # and what else a platform looks up
        self.declares: set[str] = set()
        self._classes: set[str] = set()  # their symbols
        self._functions: dict[str, list[Overload]] = {}
        self._values: dict[str, Overload] = {}
        self._references: list[Reference] = []
        self._numbers: dict[int, int] = {}  # of references, by the reader's key for their expression
        self._expected: dict[int, Chain] = {}
        self.framework_uses: list[FrameworkUse] = []

    def parsed(self, symbols: Sequence[Symbol], problem: str, taken: Collection[str] = ()) -> Parsed:
        """`taken` are the names of fields that got no symbol, since a method or a class has theirs."""

        def published(record: Overload, is_value: bool) -> Overload:
            is_lost = record.symbol in taken and (
                is_value or not {"accessor", "property"}.isdisjoint(record.flags)
            )
            scope, result = self._standalone(record.scope, record.result)
            return record._replace(symbol="" if is_lost else record.symbol, scope=scope, result=result)

        for key, scope in self.scopes.items():
            self.outline[f"scope:{key}"] = scope._replace(imports=self.imports.get(key, []))
        self.outline |= {f"type:{name}": record for name, record in self.type_records.items()}
        self.outline |= {f"value:{name}": published(record, True) for name, record in self._values.items()}
        for name, overloads in self._functions.items():
            self.outline[f"function:{name}"] = [published(record, False) for record in overloads]
        for number, expected in self._expected.items():
            self._references[number] = self._references[number]._replace(expected=expected)
        references = References(self._references, self.framework_uses)
        return Parsed(symbols, self.outline, references, sorted(self.declares), problem)

    def _standalone(self, scope: str, value: Value, depth: int = 0) -> tuple[str, Chain]:
        """A value as other files can read it, with no line and no number of a reference; and its scope."""
        if isinstance(value, int):
            scope, value = self._references[value].scope, self._references[value].steps
        first, *others = value
        if depth > _DEEPEST_INFERENCE or first.mode == records.EXPECTED or len(others) > limits.CALL_STEPS:
            return scope, UNKNOWN

        def alone(step: Step) -> Step:
            deeper = depth + (1 if step.mode == records.LAMBDA else 2)
            given = step.values if len(step.values) <= _MOST_INFERRED_ARGUMENTS else ()
            return step._replace(line=0, values=[self._standalone(scope, each, deeper)[1] for each in given])

        if first.mode == records.EITHER and len(first.values) == 1:
            scope, start = self._standalone(scope, first.values[0], depth + 1)
            return scope, [*start, *map(alone, others)]
        return scope, [alone(step) for step in value]

    # References

    def refer(self, steps: Chain, block: Block, scope: str | None = None, key: int | None = None) -> int:
        """Record a chain and return its number. `key` stands for its expression, as in `number`."""
        is_spelled = any(step.line for step in steps)
        reference = Reference(
            block.scope if scope is None else scope, block.owner if is_spelled else None, steps
        )
        if key is None:
            self._references.append(reference)
            return len(self._references) - 1
        self._references[self.number(key)] = reference
        return self.number(key)

    def number(self, key: int) -> int:
        """The number of an expression's reference, which may be recorded later or stay unknown."""
        if key not in self._numbers:
            self._numbers[key] = len(self._references)
            self._references.append(Reference("", None, UNKNOWN))
        return self._numbers[key]

    def steps(self, number: int) -> Chain:
        return self._references[number].steps

    def expect(self, key: int, type_: Chain) -> None:
        """Say what type an expression is to have, from which a lambda's parameters follow."""
        if type_ and type_ != UNKNOWN:
            self._expected[self.number(key)] = type_

    def expected(self, key: int) -> Chain:
        return (Step("", records.EXPECTED, self.number(key)),)

    def parameter_of(self, key: int, position: int) -> Chain:
        """What a lambda's parameter stands for, when it has no type of its own."""
        return (*self.expected(key), Step("", records.PARAMETER, position))

    def constructed(self, block: Block, of_base: bool) -> Chain:
        """The class that `super(...)` or `this(...)` calls here."""
        scope = self.scopes[block.scope]
        while not scope.type and scope.parent is not None:
            scope = self.scopes[scope.parent]
        record = self.type_records.get(scope.type, TypeRecord("", ""))
        if of_base:
            return self.superclasses.get(scope.type) or next(iter(record.bases), UNKNOWN)
        return records.typed(scope.type.rpartition(".")[2]) if record.symbol else UNKNOWN

    def without_locals(self, steps: Chain, position: int, block: Block) -> tuple[Chain, str]:
        """A chain with the variable at its start replaced, and the scope in which to read it."""
        head = steps[0]
        may_be_local = head.mode == records.NAME or (head.mode == records.CALL and self.variables_hide_calls)
        if may_be_local and (local := block.local(head.name, position)):
            value = local.value or UNKNOWN
            if head.mode == records.CALL:
                value = [*value, Step("", records.RETURNED)]
            return [*value, *steps[1:]], local.scope if value[0].mode != records.EITHER else block.scope
        if head.mode in (records.NAME, records.CALL, records.NEW) and (hidden := block.local_type(head.name)):
            return [*hidden, *steps[1:]], block.scope
        return steps, block.scope

    def add_import(
        self, line: int, block: Block, alias: str, target: str, hidden: Sequence[str] = ()
    ) -> None:
        if not block.owns_scope:
            self.open_scope(block)
        imports = self.imports.setdefault(block.scope, [])
        mode = records.IMPORT if alias else records.WILDCARD
        self.refer([Step(target, mode, len(imports), line=line)], block)
        imports.append(Import(self.rules.key(alias), target, hidden))
        if not alias and sum(not each.alias for each in imports) > limits.WILDCARD_IMPORTS:
            raise Unreadable(f"imports more whole namespaces than the limit of {limits.WILDCARD_IMPORTS}")

    # Scopes

    def open_scope(
        self, block: Block, key: str = "", namespace: str | None = None, type_: str = "", receiver: Chain = ()
    ) -> None:
        """Keys are names where they can be, so that an edit elsewhere in the file changes none."""
        if not key or key in self.scopes:
            key = f"{key}#{len(self.scopes)}"
        self.scopes[key] = Scope(block.scope, namespace, type_, receiver)
        block.scope, block.owns_scope = key, True

    def open_namespace(self, block: Block, dotted: str, outer: str) -> None:
        block.home = join(outer, dotted)
        self.open_scope(block, f"{block.home}.", namespace=block.home)
        self.declares.add(f"{self.platform}-namespace:{block.home}")

    def namespace_block(self, block: Block) -> Block:
        inner = Block(block)
        inner.home, inner.symbol = block.home, block.symbol
        return inner

    def set_package(self, dotted: str, block: Block) -> None:
        """Enter a package that sees neither the packages above it nor the unnamed one."""
        self.scopes[""] = Scope(None, dotted)
        block.home = dotted
        self.declares.add(f"{self.platform}-namespace:{dotted}")

    def bind(self, name: str, block: Block, value: Chain | None = UNKNOWN, start: int = 0) -> None:
        block.values.setdefault(name, []).append(Local(start, value, block.scope))

    def assign(self, name: str, block: Block, value: Chain, start: int) -> None:
        """Set a variable that outlives its block. After the block, it has this value or the earlier one."""
        self.bind(name, block, value, start)
        merged: Chain | None = None
        while block.parent and not block.hides_variables:
            block = block.parent
            earlier = block.local(name, start)
            if earlier and earlier.value and earlier.value not in (value, merged):
                merged = earlier.value
                value = records.either(self.refer(records.either(merged, value), block))
            self.bind(name, block, value, start)

    # Definitions

    def full_name(self, name: str, block: Block) -> str:
        return self.rules.key(join(block.home or "", name))

    def publish(self, full_name: str, block: Block, flags: Sequence[str] = ()) -> None:
        if "partial" in flags or not (block.in_type or "private" in flags):
            self.declares.add(f"{self.platform}:{full_name}")
            self.declares.add(f"{self.platform}-name:{full_name.rpartition('.')[2]}")

    def add_type(self, name: str, block: Block, inner: Block, record: TypeRecord) -> None:
        """Record a type that `block` defines, and make `inner` the block of its body."""
        self._classes.add(record.symbol)
        inner.in_type = True
        inner.symbol, inner.owner = record.symbol or None, record.symbol or block.owner
        if name and block.home is not None:
            inner.home = self.full_name(name, block)
            self.publish(inner.home, block, record.flags)
        else:
            inner.home = f"#{len(self.scopes)}"
            block.types[name] = (Step(inner.home, records.LOCAL_TYPE),)
        if inner.home in self.type_records:  # a companion object, or a second part
            self.add_bases(inner.home, record.bases)
        else:
            self.type_records[inner.home] = record
        self.open_scope(inner, inner.home, type_=inner.home)

    def add_bases(self, full_name: str, bases: Sequence[Chain]) -> None:
        if record := self.type_records.get(full_name):
            self.type_records[full_name] = record._replace(bases=[*record.bases, *bases])

    def add_overload(self, name: str, block: Block, overload: Overload) -> None:
        full_name = self.full_name(name, block)
        self._functions.setdefault(full_name, []).append(overload)
        self.publish(full_name, block, overload.flags)

    def set_result(self, name: str, block: Block, result: Chain) -> None:
        """Correct what the function that was just recorded gives."""
        overloads = self._functions[self.full_name(name, block)]
        overloads[-1] = overloads[-1]._replace(result=result)

    def add_value(
        self, name: str, block: Block, value: Chain, symbol: str = "", flags: Sequence[str] = ()
    ) -> None:
        """Record a field or a top-level value."""
        full_name = self.full_name(name, block)
        self._values[full_name] = Overload(symbol, block.scope, value, flags=flags)
        self.publish(full_name, block, flags)
        self.bind(name, block, None)
