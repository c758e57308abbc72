"""Collects one file's records, whether its reader walks a syntax tree or a list of tokens."""

from collections.abc import Sequence
from typing import ClassVar

from kg.checkout.text import Unreadable
from kg.model import limits
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block, Local
from kg.scan.languages.scoped.records import (
    UNKNOWN,
    Chain,
    Import,
    Overload,
    Reference,
    Rules,
    Scope,
    Step,
    TypeRecord,
    join,
)
from kg.scan.reader import Parsed, Symbol


class Recorder:
    """Local variables end here: a use of one is rewritten as its type, or as the expression it was given."""

    platform: ClassVar[str]
    rules: ClassVar[Rules]
    variables_hide_calls: ClassVar[bool] = True

    def __init__(self) -> None:
        self.scopes = {"": Scope(None, "")}
        self.imports: dict[str, list[Import]] = {}
        self.type_records: dict[str, TypeRecord] = {}
        self.outline: dict[str, object] = {"rules": self.rules}  # and what else a platform looks up
        self.declares: set[str] = set()
        self._functions: dict[str, list[Overload]] = {}
        self._references: list[Reference] = []

    def parsed(self, symbols: Sequence[Symbol], problem: str) -> Parsed:
        for key, scope in self.scopes.items():
            self.outline[f"scope:{key}"] = scope._replace(imports=self.imports.get(key, []))
        self.outline |= {f"type:{name}": record for name, record in self.type_records.items()}
        self.outline |= {f"function:{name}": overloads for name, overloads in self._functions.items()}
        return Parsed(symbols, self.outline, self._references, sorted(self.declares), problem)

    # References

    def refer(self, steps: Chain, block: Block, scope: str | None = None) -> None:
        self._references.append(Reference(block.scope if scope is None else scope, block.owner, steps))

    def without_locals(self, steps: Chain, position: int, block: Block) -> tuple[Chain, str]:
        """A chain with the variable at its start replaced, and the scope in which to read it."""
        head = steps[0]
        may_be_local = head.mode == records.NAME or (head.mode == records.CALL and self.variables_hide_calls)
        if may_be_local and (local := block.local(head.name, position)):
            value = local.value if local.value and head.mode == records.NAME else UNKNOWN
            return [*value, *steps[1:]], local.scope
        if head.mode != records.SELF and block.hides_type(head.name):
            return [*UNKNOWN, *steps[1:]], block.scope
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

    # Definitions

    def full_name(self, name: str, block: Block) -> str:
        return self.rules.key(join(block.home or "", name))

    def publish(self, full_name: str, block: Block, flags: Sequence[str] = ()) -> None:
        if "partial" in flags or not (block.in_type or "private" in flags):
            self.declares.add(f"{self.platform}:{full_name}")
            self.declares.add(f"{self.platform}-name:{full_name.rpartition('.')[2]}")

    def add_type(self, name: str, block: Block, inner: Block, record: TypeRecord) -> None:
        """Record a type that `block` defines, and make `inner` the block of its body."""
        inner.in_type = True
        inner.symbol, inner.owner = record.symbol or None, record.symbol or block.owner
        if name and block.home is not None:
            inner.home = self.full_name(name, block)
            self.publish(inner.home, block, record.flags)
        else:
            inner.home = f"#{len(self.scopes)}"
            block.types.add(name)
        if inner.home in self.type_records:  # a companion object, or a second part
            self.add_bases(inner.home, record.bases)
        else:
            self.type_records[inner.home] = record
        self.open_scope(inner, inner.home, type_=inner.home)

    def add_bases(self, full_name: str, bases: Sequence[str]) -> None:
        if record := self.type_records.get(full_name):
            self.type_records[full_name] = record._replace(bases=[*record.bases, *bases])

    def add_overload(self, name: str, block: Block, overload: Overload) -> None:
        full_name = self.full_name(name, block)
        self._functions.setdefault(full_name, []).append(overload)
        self.publish(full_name, block, overload.flags)

    def add_value(self, name: str, block: Block, value: Chain, flags: Sequence[str] = ()) -> None:
        """Record a field or a top-level value."""
        full_name = self.full_name(name, block)
        self.outline[f"value:{full_name}"] = Overload("", block.scope, value, flags=flags)
        self.publish(full_name, block, flags)
        self.bind(name, block, None)
