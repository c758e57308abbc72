"""What declarations say of a value: its members, its bases, what it holds and how it can be called.

A file's outline has `form:NAME` for each declaration. These keys hold terms: `value:NAME`, what a variable
or field holds; `signature:NAME`, one for each overload; `alias:NAME`, the type that a name stands for; and
`bases:NAME`, where a type's other members come from.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import chain

from kg.model import limits
from kg.scan.languages.inference.terms import CONSTRUCT, CONTAINER
from kg.scan.languages.inference.values import (
    BUILT_IN,
    LIBRARY,
    Bindings,
    Declared,
    Foreign,
    Instance,
    Literal,
    Module,
    Outside,
    Shape,
    Signature,
    Union,
    Value,
    Values,
    Variable,
    bindings_of,
    options_of,
    substituted,
    union,
)

# A signature, with what the variables of its function's type stand for.
Overload = tuple[Signature, Bindings]
# A type such as `Partial` may stand among its own bases, with other arguments.
_MOST_REPEATS = 3


class TooCostly(Exception):
    """One reference took more steps than any real code needs."""


class Types(ABC):
    def __init__(self) -> None:
        self.steps = 0

    @abstractmethod
    def form(self, home: str, name: str) -> str | None:
        """A declaration's form, or None if there is no such declaration."""

    @abstractmethod
    def entry(self, home: str, key: str) -> Values:
        """The values of an outline's terms."""

    @abstractmethod
    def module_member(self, module: Module, name: str) -> Value | None: ...

    def own_member(self, home: str, owner: str, name: str) -> Value | None:
        """A member that a type does not inherit. By default, it is declared in the type's own file."""
        return Declared(home, f"{owner}.{name}") if self.form(home, f"{owner}.{name}") else None

    def outside_member(self, owner: Outside, name: str) -> Value | None:
        like = self.member(owner.like, name)
        return Outside(owner.package, f"{owner.name}.{name}", like=None if like == BUILT_IN else like)

    def declared_bases(self, home: str, name: str) -> Values:
        return self.entry(home, f"bases:{name}")

    def step(self) -> None:
        self.steps += 1
        if self.steps > limits.TYPE_STEPS:
            raise TooCostly

    def content(self, value: Value | None) -> Value | None:
        """What a variable or a field holds. Any other value is itself."""
        match value:
            case Declared(home, name, arguments, receiver) if held := self.entry(home, f"value:{name}"):
                return substituted(union(held), bindings_of(arguments, receiver))
            case Union(options) if options:
                return union(map(self.content, options))
            case Outside(like=Declared(home, name)) if self.form(home, name) == "field":
                return self.content(value.like)
        return value

    def settled_content(self, value: Value | None) -> Value | None:
        """`content`, for callers outside an evaluation. What is too costly to follow is unknown."""
        self.steps = 0
        try:
            return self.content(value)
        except (TooCostly, RecursionError):
            return None

    def overridden(self, member: Declared) -> Value | None:
        """The member of the same name in its owner's bases."""
        owner, _, name = member.name.rpartition(".")
        self.steps = 0
        try:
            found = union(self.member(base, name) for base in self.declared_bases(member.home, owner))
        except (TooCostly, RecursionError):
            return None
        listed = (
            o
            for o in options_of(found)
            if isinstance(o, Declared) and self.form(o.home, o.name) in ("field", "method")
        )
        return union(listed)

    def instance(self, named: Value | None, arguments: Values = ()) -> Value | None:
        """A value of the named type."""
        match named:
            case Declared(home, name):
                made = Instance(home, name, arguments)
                aliased = self.entry(home, f"alias:{name}")
                return substituted(aliased[0], bindings_of(arguments, made)) if aliased else made
            case Outside(package, name, False, like):
                if isinstance(like, Declared) and self.entry(LIBRARY, f"alias:{like.name}"):
                    return self.instance(like, arguments)
                return Outside(package, name, True, self.instance(like, arguments))
            case Union(options):
                return union(self.instance(option, arguments) for option in options)
        return None if isinstance(named, Module) else named

    def bases(self, value: Instance, receiver: Value | None = None) -> list[Value | None]:
        bindings = bindings_of(value.arguments, receiver or value)
        return [substituted(base, bindings) for base in self.declared_bases(value.home, value.name)]

    def generations(self, value: Value | None) -> Iterator[list[Value | None]]:
        """A value's type, then its bases, then theirs."""
        level: list[Value | None] = [value]
        seen: list[tuple[str, str]] = []
        while level and len(seen) < limits.ANCESTORS:
            self.step()
            yield level
            below, level = level, []
            for item in below:
                if isinstance(item, Instance) and seen.count((item.home, item.name)) < _MOST_REPEATS:
                    seen.append((item.home, item.name))
                    level += self.bases(item, value)
                elif isinstance(item, Variable):
                    level.append(item.bound)
                elif isinstance(item, Declared) and self.form(item.home, item.name) == "variable":
                    level.append(Instance(item.home, item.name))  # an object literal is its own type
                elif isinstance(item, Outside) and item.is_instance and item.like:
                    level.append(item.like)

    def lineage(self, value: Value | None) -> Iterator[Value]:
        """All that a value may be taken for, nearest first."""
        for item in chain.from_iterable(self.generations(value)):
            if isinstance(item, Union):
                for option in item.options:
                    yield from self.lineage(option)
            elif item is not None:
                yield item

    def alternatives(self, value: Value | None) -> list[Value]:
        """A value's options, through the names of unions."""
        found: list[Value] = []
        for option in options_of(value):
            self.step()
            bases = self.bases(option) if isinstance(option, Instance) else []
            is_union = len(bases) == 1 and isinstance(bases[0], Union)
            found += self.alternatives(bases[0]) if is_union else [option]
        return found

    def seen_as(self, value: Value | None, home: str, name: str) -> Instance | None:
        """A value as one of its bases, which gives that base's type arguments."""
        for item in self.lineage(value):
            if isinstance(item, Instance) and (item.home, item.name) == (home, name):
                return item
        return None

    def argument(self, value: Value | None, library_type: str, index: int) -> Value | None:
        found = (self.seen_as(option, LIBRARY, library_type) for option in options_of(value))
        return union(item.arguments[index] for item in found if item and index < len(item.arguments))

    def element(self, value: Value | None) -> Value | None:
        if isinstance(value, Shape):
            return union(value.fields)
        return self.argument(value, CONTAINER, 1)

    def member(self, owner: Value | None, name: str) -> Value | None:
        self.step()
        match owner:
            case None | Foreign():
                return owner
            case Module():
                return self.module_member(owner, name)
            case Declared():
                return self._static_member(owner, name)
            case Outside():
                held = self.content(owner)
                return self.outside_member(owner, name) if held is owner else self.member(held, name)
            case Shape(names, fields):
                return fields[names.index(name)] if name in names else None
            case Union(options):
                found = [self.member(option, name) for option in options]
                # Which of several outside types has the member is not known.
                return union(
                    Foreign(one.name) if isinstance(one, Outside) and not one.like else one for one in found
                )
            case Signature() | Literal():
                return BUILT_IN
        return self._inherited_member(owner, name)

    def _static_member(self, owner: Declared, name: str) -> Value | None:
        if name == CONSTRUCT and self.form(owner.home, owner.name) == "class":
            return Signature("", (), self.instance(owner))
        if found := self._own(Instance(owner.home, owner.name), name):
            return found
        held = self.content(owner)
        return self.member(self.instance(owner) if held is owner else held, name)

    def _own(self, owner: Instance, name: str, receiver: Value | None = None) -> Value | None:
        return union(
            Declared(found.home, found.name, owner.arguments, receiver or owner)
            for found in options_of(self.own_member(owner.home, owner.name, name))
            if isinstance(found, Declared)
        )

    def _inherited_member(self, owner: Instance | Variable, name: str) -> Value | None:
        """The member of the nearest generation that has one."""
        searched: list[Value | None] = []
        for level in self.generations(owner):
            found = [
                self._own(item, name, owner) if isinstance(item, Instance) else self.member(item, name)
                for item in level
                if isinstance(item, Instance | Shape | Union | Declared)
            ]
            if member := union(found):
                return member
            searched += level
        if name.isdigit():
            return self.element(owner)
        for item in searched:
            if isinstance(item, Outside | Foreign):
                return Foreign(item.name) if isinstance(item, Outside) else item
        types = [item for item in searched if not isinstance(item, Variable | Signature)]
        return BUILT_IN if all(isinstance(item, Instance) and not item.home for item in types) else None

    def overloads(self, callee: Value | None) -> list[Overload]:
        match callee:
            case Declared(home, name, arguments, receiver):
                signatures = self.entry(home, f"signature:{name}")
                if not signatures and (held := self.content(callee)) is not callee:
                    self.step()
                    return self.overloads(held)
                bindings = bindings_of(arguments, receiver)
                return [(found, bindings) for found in signatures if isinstance(found, Signature)]
            case Outside(is_instance=False):
                return self.overloads(callee.like)
            case Union(options):
                return [overload for option in options for overload in self.overloads(option)]
        found: list[Overload] = []
        for item in self.lineage(callee):
            if isinstance(item, Signature):
                found.append((item, {}))
            elif isinstance(item, Declared):
                found += self.overloads(item)
        return found

    def constructors(self, named: Value | None) -> list[Overload]:
        """A class's own constructors, else those that it inherits, or what a value's type has for `new`."""
        held = self.content(named)
        if isinstance(held, Outside):
            held = held.like
        if not isinstance(held, Declared):
            return self.overloads(self.member(held, CONSTRUCT))
        for item in self.lineage(Instance(held.home, held.name)):
            if isinstance(item, Instance) and (found := self.overloads(Declared(item.home, item.name))):
                return found
        return []
