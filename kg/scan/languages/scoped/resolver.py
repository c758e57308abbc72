"""Looks names up as a compiler would: members, then imports, then the namespace, from the inside out."""

from collections.abc import Iterator, Sequence

from kg.model import limits
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.found import Found, Member, Name, Query, Type, Unsettled, Variable, key_of
from kg.scan.languages.scoped.hierarchy import Hierarchy
from kg.scan.languages.scoped.platform import nearest
from kg.scan.languages.scoped.records import Import, Overload, Scope, Step, join
from kg.scan.languages.scoped.standard import ROOT_TYPES

_BARE = (records.NAME, records.CALL, records.FUNCTION)
_ROOTS = ("_root_", "global::")


_Imports = dict[str, list[tuple[int, Import]]]  # by alias, "" for wildcards; each with its position
_Opened = Sequence[tuple[Found, Sequence[str]]]  # each with the names that its import hides


def _with_rivals(members: Sequence[Member]) -> Member:
    """The first of several functions, with all their other overloads as its rivals."""
    first, *others = (each._replace(on=member.on) for member in members for each in (member, *member.rivals))
    return first._replace(rivals=tuple(others))


class Resolver(Hierarchy):
    """Says which definition a name means. What value that gives is the evaluator's question."""

    def _scopes(self, path: str, key: str | None) -> Iterator[tuple[str, Scope]]:
        while key is not None and (stored := self.project.entry(path, f"scope:{key}")):
            scope = Scope(*stored)
            yield key, scope
            key = scope.parent

    # Steps

    def start(self, path: str, scope: str, step: Step) -> list[Found]:
        """What the first step of a chain names: one answer for each part of a dotted name."""
        if step.mode == records.SELF:
            return [self._self(path, scope, step)]
        is_absolute = self.rules(path).absolute_names
        if step.mode in _BARE and not (is_absolute and "." in step.name):
            return [self._lookup(Query(path, step), scope)]
        if step.mode in (records.IMPORT, records.WILDCARD):
            return self._import(path, scope, step.arguments, step.name, Step("", records.IMPORT))
        mode = step.mode if step.mode in _BARE else records.TYPE
        first, *others = (Step(part, mode) for part in step.name.split("."))
        if is_absolute:
            whole = step._replace(name=step.name.lstrip("."), mode=mode)
            trail = self._follow(path, Name(("",), imported=True), [whole])[1:]
        else:
            trail = self._follow(path, self._lookup(Query(path, first), scope), others)
        if isinstance(trail[-1], Name) and mode == records.TYPE:
            trail[-1] = trail[-1]._replace(is_value=True)
        return trail

    def advance(self, path: str, scope: str, owner: Found, step: Step) -> Found | None:
        """What `step` names in a type, a namespace or a value."""
        found = self._inside(Query(path, step), owner)
        if isinstance(found, Type | Member):
            return found
        if self.rules(path).extensions:
            extension = self._lookup(Query(path, step, (owner,)), scope)
            is_imported = isinstance(extension, Name) and extension.imported and step.mode == records.CALL
            if isinstance(extension, Member) or (found is None and is_imported):
                return extension
        for synonym in self.platform.synonyms(step) if isinstance(owner, Type) else ():
            other = self._inside(Query(path, synonym), owner)
            if isinstance(other, Member) and (
                meant := self.platform.synonym(other, self.rules(other.path) == self.rules(path))
            ):
                return meant
        return found

    def _follow(self, path: str, first: Found, steps: Sequence[Step]) -> list[Found]:
        trail = [first]
        for step in steps:
            owner = self._declared(trail[-1])
            trail.append(self._inside(Query(path, step), owner) or Unsettled())
        return trail

    def _declared(self, found: Found) -> Found:
        """A member's type as it is declared; anything else stands for itself."""
        if not isinstance(found, Member):
            return found
        value = self.value(found.path, found.record.scope, found.record.result)
        return Unsettled() if isinstance(value, Name) and not value.is_value else value

    def receivers(self, path: str, key: str) -> list[Found]:
        """Each `this` that code in a scope has, innermost first."""
        return [this for _, scope in self._scopes(path, key) if (this := self._this(path, scope))]

    def _this(self, path: str, scope: Scope) -> Found | None:
        if scope.type:
            return self._whole(Type(scope.type, path))
        this = self.value(path, scope.parent or "", scope.receiver) if scope.receiver else None
        return None if isinstance(this, Unsettled) and this.is_absent else this

    def _self(self, path: str, key: str, step: Step) -> Found:
        this = next(iter(self.receivers(path, key)), None)
        if step.labels:  # Kotlin's `this@Till`
            named = (
                each for each in self.receivers(path, key) if f".{key_of(each)}".endswith(f".{step.labels}.")
            )
            this = next(named, None)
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
            elif (
                isinstance(found, Member) and rules.implicit_receivers and query.step.values and not in_doubt
            ):
                further = (
                    self._in_this(query, each, key) for each in self.receivers(path, scope.parent or "")
                )
                return _with_rivals([found, *(each for each in further if isinstance(each, Member))])
            elif found:
                return Unsettled() if in_doubt and isinstance(found, Member) else found
            # In `x.apply { close() }`, an `x` of unknown type may have a `close` of its own.
            in_doubt |= scope_key.startswith("receiver") and not isinstance(this, Type)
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
        if isinstance(this, Type | Variable):
            return self._inside(query, this, key)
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
        functions = [each for each in hits.values() if isinstance(each, Member) and each.is_function]
        if len(functions) == len(hits) > 1 and query.step.values and self.rules(query.path).exact_arguments:
            return _with_rivals(functions)
        return Unsettled(ambiguous=True) if len(hits) > 1 else next(iter(hits.values()), None)

    def _in_named_imports(self, query: Query, key: str, count: int | None) -> Found | None:
        outside: list[Found] = []
        functions: list[Member] = []
        for index, each in self._imports(query.path, key).get(
            self.rules(query.path).key(query.step.name), ()
        ):
            if count is None or index < count:
                found = self._import(query.path, key, index, each.target, query.step)[-1]
                if isinstance(found, Member) and found.is_function and query.step.values:
                    if query.receivers is None or found.record.receiver:
                        functions.append(found._replace(on=None))
                elif isinstance(found, Type | Member):
                    if query.receivers is None or (isinstance(found, Member) and found.record.receiver):
                        return found
                elif not (isinstance(found, Name) and self._defined(found)):  # else other overloads may fit
                    outside.append(found._replace(imported=True) if isinstance(found, Name) else found)
        if functions:
            is_open = bool(outside) or any(each.has_outside_rivals for each in functions)
            return _with_rivals(functions)._replace(has_outside_rivals=is_open)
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
                opened.append((self._declared(found), each.hidden))
            return opened

        return (
            self.project.memo(("scoped wildcards", path, key, len(imports)), compute, ()) if imports else ()
        )

    # Namespaces

    def _inside(self, query: Query, owner: Found, scope: str | None = None) -> Found | None:
        if isinstance(owner, Type):
            return self._member(query, owner, scope)
        if isinstance(owner, Variable):
            inside = (self._inside(query, bound, scope) for bound in owner.known_bounds())
            return next((found for found in inside if isinstance(found, Member | Type)), None)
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

    def _in_file(
        self, query: Query, path: str, full_name: str, scope: str | None, top_level: bool
    ) -> Type | Member | None:
        mode, rules = query.step.mode, self.rules(query.path)
        full_name = rules.key(full_name)
        may_be_value = mode in (records.NAME, records.IMPORT) and query.receivers is None
        if may_be_value and (stored := self.project.entry(path, f"value:{full_name}")):
            return Member(full_name, path, Overload(*stored), False, top_level)
        is_type = mode in (records.TYPE, records.NEW)
        if not is_type and (function := self._function(query, path, full_name, scope, top_level)):
            return function
        if query.receivers is not None or mode == records.FUNCTION:
            return None
        record = self.record(Type(full_name, path)) if mode != records.CALL or rules.calls_construct else None
        if record and "extension" not in record.flags:
            return self._whole(Type(full_name, path))
        may_be_called = mode == records.CALL and (rules.calls_construct or rules.functions_are_values)
        if may_be_called and (stored := self.project.entry(path, f"value:{full_name}")):
            return Member(full_name, path, Overload(*stored), False, top_level)
        return None

    def _function(
        self, query: Query, path: str, name: str, scope: str | None, top_level: bool
    ) -> Member | None:
        """The first overload that takes the call, with the others as its rivals."""
        fitting: list[Member] = []
        is_named = query.step.mode == records.NAME and not self.rules(query.path).names_call
        for overload in (Overload(*stored) for stored in self.project.entry(path, f"function:{name}") or ()):
            if len(fitting) > limits.OVERLOADS:
                break
            is_property = "property" in overload.flags
            is_reached = is_property == is_named or query.step.mode == records.IMPORT
            if is_reached and overload.accepts(query.step) and self._extends(query, path, overload, scope):
                fitting.append(Member(name, path, overload, not is_property, top_level))
        fitting.sort(key=lambda member: not member.record.symbol)
        return fitting[0]._replace(rivals=tuple(fitting[1:])) if fitting else None

    def _extends(self, query: Query, path: str, overload: Overload, scope: str | None) -> bool:
        """Whether the receiver, written or implied, suits an extension, or is absent for any other."""
        if not overload.receiver:
            return query.receivers is None
        if query.receivers is None and scope is None:  # named in full, by an import or by Java
            return True
        receivers = query.receivers or self.receivers(query.path, scope or "")
        wanted = self.value(path, overload.scope, overload.receiver)
        if isinstance(wanted, Variable):
            wanted = next(iter(wanted.bounds), wanted)
        if isinstance(wanted, Variable) or key_of(wanted) in ROOT_TYPES:
            return any(not isinstance(receiver, Unsettled) for receiver in receivers)
        return any(self.ancestor(query.path, receiver, key_of(wanted)) for receiver in receivers)

    # Members

    def _member(self, query: Query, owner: Type, scope: str | None) -> Found | None:
        """The nearest member. For a call with arguments, those further up are its rivals."""
        members = self._members(query, owner, scope)
        found = next(members, None)
        if not isinstance(found, Member):
            return found
        owner = owner._replace(name=owner.name.removeprefix("^"))
        if found.is_function and query.step.values:
            inherited = (each for each in members if isinstance(each, Member) and each.is_function)
            library = self.library(query.path)
            is_open = any(
                isinstance(each, Name) and not library.describes(each) for each in self.lineage(owner)
            )
            found = _with_rivals([found, *inherited])._replace(has_outside_rivals=is_open)
        return found._replace(on=owner)

    def _members(self, query: Query, owner: Type, scope: str | None) -> Iterator[Type | Member]:
        above = owner.name.startswith("^")  # `super`
        owner = Type(owner.name.removeprefix("^"), owner.path)
        if not above and owner.path and (found := self._in_piece(query, owner, scope)):
            yield found  # before the bases are resolved, which may need this very member
        inherits_companions = scope is not None or not self.rules(query.path).own_companions
        for piece in self.lineage(owner):
            if not isinstance(piece, Type) or (
                piece.name == owner.name and (above or piece.path == owner.path)
            ):
                continue
            found = self._in_piece(query, piece, scope, inherits_companions or piece.name == owner.name)
            is_foreign = piece.path != query.path and piece.name != owner.name
            if not found or (is_foreign and "private" in self.flags(found)):
                continue
            if "extension" not in self.flags(piece) or self.platform.sees(
                self.project, query.path, piece.path, ""
            ):
                yield found

    def _in_piece(
        self, query: Query, piece: Type, scope: str | None, with_companion: bool = True
    ) -> Type | Member | None:
        record = self.record(piece)
        if record is None:
            return None
        home = piece.name.rpartition(".")[0] if "facade" in record.flags else piece.name
        found = self._in_file(query, piece.path, join(home, query.step.name), scope, "facade" in record.flags)
        if not (record.companion and with_companion):
            return found
        shared = join(record.companion, query.step.name)
        if isinstance(found, Member) and not found.is_function and query.step.mode == records.CALL:
            return self._function(query, piece.path, shared, scope, top_level=False) or found
        return found or self._in_file(query, piece.path, shared, scope, top_level=False)
