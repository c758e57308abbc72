"""Types and their ancestors, those of the standard library included."""

from collections.abc import Iterator, Sequence

from kg.model import limits
from kg.scan.languages.scoped import records, standard
from kg.scan.languages.scoped.found import Found, Member, Name, Type, Variable, key_of, pruned, substituted
from kg.scan.languages.scoped.platform import Platform
from kg.scan.languages.scoped.records import Chain, Overload, Rules, TypeRecord
from kg.scan.project import Project


def _identity(type_: Type | Name) -> tuple[str, str]:
    return key_of(type_), type_.path if isinstance(type_, Type) else ""


class Hierarchy:
    """Answers from the outlines of types. A method's `path` is that of the file that asks."""

    def __init__(self, project: Project, platform: Platform) -> None:
        self.project, self.platform = project, platform
        self._rules: dict[str, Rules] = {}  # a path keeps its language, so this needs no recorded look-up

    def value(self, path: str, scope: str, stored: Chain) -> Found:
        """What a chain in a file's outline gives."""
        raise NotImplementedError

    def rules(self, path: str) -> Rules:
        if path not in self._rules:
            self._rules[path] = Rules(*self.project.entry(path, "rules") or ())
        return self._rules[path]

    def library(self, path: str) -> standard.Library:
        return standard.library(self.rules(path).language)

    def record(self, type_: Type) -> TypeRecord | None:
        stored = self.project.entry(type_.path, f"type:{type_.name}") if type_.path else None
        return TypeRecord(*stored) if stored else None

    def flags(self, found: Type | Member) -> Sequence[str]:
        record = self.record(found) if isinstance(found, Type) else found.record
        return record.flags if record else ()

    def parts(self, type_: Type) -> list[str]:
        """The files that a type is defined in: several for a partial type."""
        record = self.record(type_)
        if not record or "partial" not in record.flags:
            return [type_.path] if record else []
        unit = self.platform.unit(self.project, type_.path)
        return [
            other
            for other in sorted({type_.path, *self.project.declaring(f"{self.platform.name}:{type_.name}")})
            if self.platform.unit(self.project, other) == unit
            and "partial" in self.flags(Type(type_.name, other))
        ]

    def _whole(self, type_: Type) -> Type:
        """A partial type goes by one of its files: `Till.cs` rather than `Till.Designer.cs`."""
        return Type(type_.name, min(self.parts(type_), key=len, default=type_.path))

    def _extended(self, name: Name) -> Type | None:
        written = name.readings[-1]
        if self.project.declaring(f"{self.platform.name}-extension:{written}"):
            return Type(written, "")
        return None

    def _pieces(self, type_: Type) -> list[Type]:
        """A type's parts and its extensions, each under its own file."""
        files = self.parts(type_)
        for other in self.project.declaring(f"{self.platform.name}-extension:{type_.name}"):
            extended = self.value(other, "", records.typed(type_.name))
            if other not in files and (extended == type_ if type_.path else isinstance(extended, Name)):
                files.append(other)
        return [Type(type_.name, path) for path in files]

    def lineage(self, type_: Type) -> Sequence[Type | Name]:
        """The pieces of a type and of its ancestors, up to the first outside ones.

        Their arguments are in terms of the type's own parameters. One reached twice follows all its heirs.
        """

        def compute() -> list[Type | Name]:
            own = self._pieces(Type(type_.name, type_.path))
            own_keys = set(map(_identity, own))
            line: list[Type | Name] = list(own)
            for piece in own:
                record = self.record(piece) or TypeRecord("", "")
                for base in record.bases:
                    found = self.value(piece.path, record.scope, base)
                    if isinstance(found, Name):
                        line.append(found)
                        found = self._extended(found) or found
                    if isinstance(found, Type):
                        line += [each for each in self._as_given(found) if _identity(each) not in own_keys]
            last = {_identity(each): each for each in reversed(line)}
            return list(reversed(last.values()))[: limits.ANCESTORS]

        return self.project.memo(("scoped lineage", type_.name, type_.path), compute, ())

    def _as_given(self, type_: Type) -> Iterator[Type | Name]:
        """A type's lineage, with the arguments that it has."""
        record = self.record(type_) if type_.arguments else None
        bindings = dict(zip(record.variables, type_.arguments, strict=False)) if record else {}
        for each in self.lineage(type_):
            if isinstance(each, Type) and each.name == type_.name:
                yield each._replace(arguments=type_.arguments)
            elif bindings and each.arguments:
                arguments = (pruned(substituted(argument, bindings)) for argument in each.arguments)
                yield each._replace(arguments=tuple(arguments))
            else:
                yield each

    def ancestors(self, path: str, found: Found) -> Iterator[Type | Name]:
        """A value's type and all that it descends from, nearest first."""
        if isinstance(found, Variable):
            for bound in found.known_bounds():
                yield from self.ancestors(path, bound)
        elif isinstance(found, Name):
            yield from self.library(path).ancestors(found)
        elif isinstance(found, Type):
            line = list(self._as_given(found))
            yield from (each for each in line if isinstance(each, Type))
            for outside in (each for each in line if isinstance(each, Name)):
                yield from self.library(path).ancestors(outside)

    def ancestor(self, path: str, found: Found, key: str) -> Type | Name | None:
        """A value as one of its ancestors, whose `key_of` is given."""
        return next((each for each in self.ancestors(path, found) if key_of(each) == key), None)

    def function_type(self, path: str, found: Found) -> Name | None:
        """The function type that a lambda must have to be a value of this type."""
        keys = (records.FUNCTION_TYPE, records.RECEIVER_FUNCTION_TYPE)
        for each in self.ancestors(path, found):
            if isinstance(each, Name) and key_of(each) in keys and each.arguments:
                return each
            stored = isinstance(each, Type) and self.project.entry(
                each.path, f"value:{each.name}.{records.AS_FUNCTION}"
            )
            if isinstance(each, Type) and stored and (record := self.record(each)):
                declared = self.value(each.path, Overload(*stored).scope, Overload(*stored).result)
                function = substituted(declared, dict(zip(record.variables, each.arguments, strict=False)))
                return function if isinstance(function, Name) else None
        return None
