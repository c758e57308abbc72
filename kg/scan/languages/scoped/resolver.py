"""Looks names up as a compiler would: members, then imports, then the namespace, from the inside out."""

from collections.abc import Iterator, Sequence
from typing import cast

from kg.model import limits
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.found import Found, Member, Name, Query, Type, Unsettled
from kg.scan.languages.scoped.platform import Platform, nearest
from kg.scan.languages.scoped.records import Chain, Import, Overload, Rules, Scope, Step, TypeRecord, join
from kg.scan.project import Project

_ROOTS = ("_root_", "global::")


_Imports = dict[str, list[tuple[int, Import]]]  # by alias, "" for wildcards; each with its position
_Opened = Sequence[tuple[Found, Sequence[str]]]  # each with the names that its import hides


class Resolver:
    def __init__(self, project: Project, platform: Platform) -> None:
        self.project, self.platform = project, platform
        self._rules: dict[str, Rules] = {}  # a path keeps its language, so this needs no recorded look-up

    def rules(self, path: str) -> Rules:
        if path not in self._rules:
            self._rules[path] = Rules(*self.project.entry(path, "rules") or ())
        return self._rules[path]

    def record(self, type_: Type) -> TypeRecord | None:
        stored = self.project.entry(type_.path, f"type:{type_.name}") if type_.path else None
        return TypeRecord(*stored) if stored else None

    def _scopes(self, path: str, key: str | None) -> Iterator[tuple[str, Scope]]:
        while key is not None and (stored := self.project.entry(path, f"scope:{key}")):
            scope = Scope(*stored)
            yield key, scope
            key = scope.parent

    # Chains

    def start(self, path: str, scope: str, step: Step) -> list[Found]:
        """What the first step of a chain names: one answer for each part of a dotted name."""
        if step.mode == records.OPAQUE:
            return [Unsettled()]
        if step.mode == records.SELF:
            return [self._self(path, scope, step)]
        is_absolute = self.rules(path).absolute_names
        if step.mode in (records.NAME, records.CALL) and not (is_absolute and "." in step.name):
            return [self._lookup(Query(path, step), scope)]
        if step.mode in (records.IMPORT, records.WILDCARD):
            return self._import(path, scope, step.arguments, step.name, Step("", records.IMPORT))
        mode = step.mode if step.mode in (records.NAME, records.CALL) else records.TYPE
        first, *others = (Step(part, mode) for part in step.name.split("."))
        if is_absolute:
            whole = Step(step.name.lstrip("."), mode)
            trail = self._follow(path, Name(("",), imported=True), [whole])[1:]
        else:
            trail = self._follow(path, self._lookup(Query(path, first), scope), others)
        if isinstance(trail[-1], Name) and mode == records.TYPE:
            trail[-1] = trail[-1]._replace(is_value=True)
        return trail

    def advance(self, path: str, scope: str, before: Found, step: Step) -> Found:
        """What `step` names on the result of the step before it."""
        if step.mode == records.OPAQUE:
            return Unsettled()
        owner = self._result(before) if isinstance(before, Member) else before
        found = self._inside(Query(path, step), owner)
        if not isinstance(found, Type | Member) and step.mode == records.CALL and self.rules(path).extensions:
            extension = self._lookup(Query(path, step, (owner,)), scope)
            if isinstance(extension, Member) or (
                found is None and isinstance(extension, Name) and extension.imported
            ):
                return extension
        return found or Unsettled()

    def after(self, found: Found, step: Step) -> Found:
        """Calling an outside name gives a value that nothing here describes."""
        return Unsettled() if step.mode == records.CALL and isinstance(found, Name) else found

    def _follow(self, path: str, first: Found, steps: Sequence[Step]) -> list[Found]:
        trail = [first]
        for step in steps:
            owner = self._result(trail[-1]) if isinstance(trail[-1], Member) else trail[-1]
            trail.append(self._inside(Query(path, step), owner) or Unsettled())
        return trail

    def _evaluate(self, path: str, scope: str, steps: Chain) -> Found:
        found = self.after(self.start(path, scope, steps[0])[-1], steps[0])
        for step in steps[1:]:
            found = self.after(self.advance(path, scope, found, step), step)
        return self._result(found) if isinstance(found, Member) else found

    def _value(self, path: str, scope: str, stored: Chain) -> Found:
        steps = tuple(records.chain(stored))
        key = ("scoped value", path, scope, steps)
        on_cycle = cast(Found, Unsettled())
        return self.project.memo(key, lambda: self._evaluate(path, scope, steps), on_cycle)

    def _result(self, member: Member) -> Found:
        found = self._value(member.path, member.record.scope, member.record.result)
        return Unsettled() if isinstance(found, Name) and not found.is_value else found

    def _this(self, path: str, scope: Scope) -> Found | None:
        if scope.type:
            return self._whole(Type(scope.type, path))
        return self._value(path, scope.parent or "", scope.receiver) if scope.receiver else None

    def _self(self, path: str, key: str, step: Step) -> Found:
        this = next(filter(None, (self._this(path, scope) for _, scope in self._scopes(path, key))), None)
        if step.name != "super":
            return this or Unsettled()
        return Type(f"^{this.name}", this.path) if isinstance(this, Type) else Unsettled()

    # Scopes

    def _lookup(self, query: Query, key: str, first_imports: int | None = None) -> Found:
        """`first_imports` is how many of the innermost scope's imports count."""
        path, name = query.path, query.step.name
        if name in _ROOTS:
            return Name(("",))
        rules = self.rules(path)
        inherited: Found | None = None
        readings: list[str] = []
        in_doubt = False
        for scope_key, scope in self._scopes(path, key):
            this = None if rules.absolute_names else self._this(path, scope)
            found = self._in_this(query, this, key) if this else None
            if isinstance(found, Member) and "constructor" in found.record.flags:
                found = None
            if rules.inherited_last and isinstance(found, Member) and found.owner != scope.type:
                inherited = found
            elif found:
                return Unsettled() if in_doubt and isinstance(found, Member) else found
            # In `x.apply { close() }`, an `x` of unknown type may have a `close` of its own.
            in_doubt |= scope_key.startswith("lambda") and not isinstance(this, Type)
            count = first_imports if scope_key == key else None
            found = self._in_named_imports(query, scope_key, count)
            if not found and scope.namespace is not None:
                found = self._in_namespace(query, join(scope.namespace, name), key)
                readings += [join(scope.namespace, name)] if scope.namespace else []
            if found := found or self._in_wildcards(
                query, key, self._opened(path, scope_key, count), readings
            ):
                return found
        return inherited or Name((*dict.fromkeys(readings), name) if rules.relative_names else (name,))

    def _in_this(self, query: Query, this: Found, key: str) -> Found | None:
        if isinstance(this, Name):
            this = self._extended(this) or this
        if isinstance(this, Type):
            return self._member(query, this, key)
        found = self._inside(query, this._replace(is_value=False)) if isinstance(this, Name) else None
        return found if isinstance(found, Type | Member) else None  # C++'s `void shop::pay() {}`

    def _imports(self, path: str, key: str) -> _Imports:
        def compute() -> _Imports:
            scope = Scope(*self.project.entry(path, f"scope:{key}"))
            shared = self.platform.shared_imports(self.project, path) if scope.parent is None else ()
            by_alias: _Imports = {}
            for index, each in enumerate([*(Import(*each) for each in scope.imports), *shared]):
                by_alias.setdefault(each.alias, []).append((index, each))
            return by_alias

        return self.project.memo(("scoped imports", path, key), compute, {})

    def _in_wildcards(self, query: Query, scope: str, opened: _Opened, readings: list[str]) -> Found | None:
        name = query.step.name
        is_top_level = opened and self.project.declaring(f"{self.platform.name}-name:{name}")
        hits: dict[tuple[str, str], Type | Member] = {}
        for owner, hidden in opened:
            if name in hidden:
                continue
            if isinstance(owner, Name) and self.rules(query.path).chained_imports:
                readings += (join(reading, name) for reading in owner.readings)
            found = self._inside(query, owner, scope) if is_top_level or isinstance(owner, Type) else None
            if isinstance(found, Type | Member):
                hits[found.name, found.path] = found
        return Unsettled(ambiguous=True) if len(hits) > 1 else next(iter(hits.values()), None)

    def _in_named_imports(self, query: Query, key: str, count: int | None) -> Found | None:
        outside: list[Found] = []
        for index, each in self._imports(query.path, key).get(
            self.rules(query.path).key(query.step.name), ()
        ):
            if count is None or index < count:
                found = self._import(query.path, key, index, each.target, query.step)[-1]
                if isinstance(found, Type | Member):
                    if query.receivers is None or (isinstance(found, Member) and found.record.receiver):
                        return found
                elif not (isinstance(found, Name) and self._defined(found)):  # else other overloads may fit
                    outside.append(found._replace(imported=True) if isinstance(found, Name) else found)
        return Unsettled(ambiguous=True) if len(outside) > 1 else next(iter(outside), None)

    def _defined(self, name: Name) -> bool:
        return any(self.project.declaring(f"{self.platform.name}:{reading}") for reading in name.readings)

    def _import(self, path: str, key: str, index: int, target: str, use: Step) -> list[Found]:
        """The trail of an import's target. Its last part is looked up the way that `use` uses it."""
        rules = self.rules(path)
        *parents, last = [target] if rules.absolute_names else target.split(".")
        first, *others = [*(Step(part, records.IMPORT) for part in parents), use._replace(name=last)]
        if not rules.relative_names:
            return self._follow(path, Name(("",)), [first, *others])[1:]
        found = self._lookup(Query(path, first), key, index if rules.chained_imports else 0)
        return self._follow(path, found, others)

    def _opened(self, path: str, key: str, count: int | None) -> _Opened:
        """What the wildcards among a scope's first `count` imports open."""
        imports = self._imports(path, key).get("", [])
        if count is not None:
            imports = [(index, each) for index, each in imports if index < count]

        def compute() -> _Opened:
            opened = []
            for index, each in imports:
                found = self._import(path, key, index, each.target, Step("", records.IMPORT))[-1]
                opened.append((self._result(found) if isinstance(found, Member) else found, each.hidden))
            return opened

        return (
            self.project.memo(("scoped wildcards", path, key, len(imports)), compute, ()) if imports else ()
        )

    # Namespaces

    def _inside(self, query: Query, owner: Found, scope: str | None = None) -> Found | None:
        if isinstance(owner, Type):
            return self._member(query, owner, scope)
        if not isinstance(owner, Name) or len(owner.readings[-1]) > limits.NAME_CHARS:
            return None
        if (extended := self._extended(owner)) and (found := self._member(query, extended, scope)):
            return found
        readings = tuple(join(reading, query.step.name) for reading in owner.readings)
        if owner.is_value:
            named = (
                owner.imported and query.step.mode == records.CALL and not self.rules(query.path).extensions
            )
            return Name(readings, imported=True) if named else None
        for reading in readings:
            if found := self._in_namespace(query, reading, scope):
                return found
        return Name(readings, owner.imported)

    def _in_namespace(self, query: Query, full_name: str, scope: str | None) -> Found | None:
        if found := self._in_file(query, query.path, full_name, scope, top_level=True):
            return found
        hits = {
            home.path: found
            for home in self.platform.homes(self.project, query.path, full_name)
            if (found := self._in_file(query, home.path, home.name, scope, top_level=True))
        }
        if len(hits) > 1:
            unit = self.platform.unit(self.project, query.path)
            files = [other for other in hits if self.platform.unit(self.project, other) == unit] or list(hits)
            close = {hits[other].path: hits[other] for other in nearest(query.path, files)}
            expected = {other: hit for other, hit in hits.items() if "expected" in self.flags(hit)}
            hits = expected if len(close) > 1 and expected else close
        if len(hits) > 1 and not all(
            isinstance(h, Member) and "declared" in h.record.flags for h in hits.values()
        ):
            return Unsettled(ambiguous=True)
        return next(iter(hits.values()), None)

    def flags(self, found: Type | Member) -> Sequence[str]:
        record = self.record(found) if isinstance(found, Type) else found.record
        return record.flags if record else ()

    def _in_file(
        self, query: Query, path: str, full_name: str, scope: str | None, top_level: bool
    ) -> Type | Member | None:
        mode, rules = query.step.mode, self.rules(query.path)
        full_name = rules.key(full_name)
        if mode != records.TYPE:
            if mode != records.CALL and (stored := self.project.entry(path, f"value:{full_name}")):
                return Member(full_name, path, Overload(*stored), False, top_level)
            may_call = mode != records.NAME or rules.names_call
            if may_call and (overload := self._overload(query, path, full_name, scope)):
                return Member(full_name, path, overload, True, top_level)
        if query.receivers is not None or (mode == records.CALL and not rules.calls_construct):
            return None
        record = self.record(Type(full_name, path))
        if record and "extension" not in record.flags:
            return self._whole(Type(full_name, path))
        if mode == records.CALL and (stored := self.project.entry(path, f"value:{full_name}")):
            return Member(
                full_name, path, Overload(*stored)._replace(result=records.UNKNOWN), False, top_level
            )
        return None

    def _overload(self, query: Query, path: str, full_name: str, scope: str | None) -> Overload | None:
        overloads = (Overload(*stored) for stored in self.project.entry(path, f"function:{full_name}") or ())
        fitting = [
            each for each in overloads if each.accepts(query.step) and self._extends(query, path, each, scope)
        ]
        if not fitting:
            return None
        best = next((each for each in fitting if each.symbol), fitting[0])
        return (
            best
            if all(each.result == best.result for each in fitting)
            else best._replace(result=records.UNKNOWN)
        )

    def _extends(self, query: Query, path: str, overload: Overload, scope: str | None) -> bool:
        """Whether the receiver, written or implied, suits an extension, or is absent for any other."""
        if not overload.receiver:
            return query.receivers is None
        receivers = query.receivers
        if receivers is None:
            if scope is None:  # named in full, by an import or by Java
                return True
            receivers = tuple(
                filter(None, (self._this(query.path, s) for _, s in self._scopes(query.path, scope)))
            )
        if overload.receiver == records.ANY_RECEIVER:
            return any(not isinstance(receiver, Unsettled) for receiver in receivers)
        wanted = self._value(path, overload.scope, records.typed(overload.receiver))
        if isinstance(wanted, Name):
            outside = (each.readings[-1] for each in receivers if isinstance(each, Name))
            return any(self.platform.is_kind_of(each, wanted.readings[-1]) for each in outside)
        return any(isinstance(r, Type) and wanted in self._lineage(r) for r in receivers)

    # Types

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
            extended = self._value(other, "", records.typed(type_.name))
            if other not in files and (extended == type_ if type_.path else isinstance(extended, Name)):
                files.append(other)
        return [Type(type_.name, path) for path in files]

    def _lineage(self, type_: Type) -> Sequence[Type]:
        """The pieces of a type and of its ancestors. One reached twice comes after all its heirs."""

        def compute() -> list[Type]:
            own = self._pieces(type_)
            line = list(own)
            for piece in own:
                record = self.record(piece) or TypeRecord("", "")
                for base in record.bases:
                    found = self._value(piece.path, record.scope, records.typed(base))
                    ancestor = self._extended(found) if isinstance(found, Name) else found
                    if isinstance(ancestor, Type):
                        line += [each for each in self._lineage(ancestor) if each not in own]
            return list(reversed(dict.fromkeys(reversed(line))))[: limits.ANCESTORS]

        return self.project.memo(("scoped lineage", type_), compute, ())

    def _member(self, query: Query, owner: Type, scope: str | None) -> Found | None:
        above = owner.name.startswith("^")  # `super`
        owner = Type(owner.name.removeprefix("^"), owner.path)
        if not above and owner.path and (found := self._in_piece(query, owner, scope)):
            return found  # before the bases are resolved, which may need this very member
        for piece in self._lineage(owner):
            if piece == owner or (above and piece.name == owner.name):
                continue
            found = self._in_piece(query, piece, scope)
            if not found or (
                piece.path != query.path and piece.name != owner.name and "private" in self.flags(found)
            ):
                continue
            if "extension" not in self.flags(piece) or self.platform.sees(
                self.project, query.path, piece.path, ""
            ):
                return found
        return None

    def _in_piece(self, query: Query, piece: Type, scope: str | None) -> Type | Member | None:
        record = self.record(piece)
        if record is None:
            return None
        home = piece.name.rpartition(".")[0] if "facade" in record.flags else piece.name
        found = self._in_file(query, piece.path, join(home, query.step.name), scope, "facade" in record.flags)
        if found or not record.companion:
            return found
        return self._in_file(
            query, piece.path, join(record.companion, query.step.name), scope, top_level=False
        )
