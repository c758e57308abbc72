"""What a call means and gives: its overload, its type arguments and its result."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.scan.frameworks.table import Row, table_for
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.found import (
    Found,
    Lambda,
    Member,
    Name,
    Type,
    Unsettled,
    is_generic,
    is_known,
    key_of,
    pruned,
    substituted,
)
from kg.scan.languages.scoped.overloads import Overloads
from kg.scan.languages.scoped.records import Step, Value
from kg.scan.languages.scoped.resolver import Resolver

CALLS = (records.CALL, records.NEW)
_CONSTRUCTORS = ("constructor", "init")

Bindings = dict[str, Found]  # what each type parameter stands for


class Site(NamedTuple):
    """Where a chain is read."""

    path: str
    scope: str
    reference: int = -1  # its number, if it is one of the linked file's


class Reading(NamedTuple):
    """What one step names."""

    trail: Sequence[Found]  # one for each part of a dotted name
    receiver: Found | None = None
    callee: Member | None = None  # what says its result: the member, a constructor, or a standard function


class Calls(Resolver):
    """A lambda's result may depend on the call that takes it, so `with_lambdas` can leave those out."""

    def given(self, site: Site, value: Value, with_lambdas: bool = True) -> Found:
        """What an argument or a variable's value gives."""
        raise NotImplementedError

    def wanted(self, site: Site, step: Step) -> Found:
        """The type that the code around a call asks of its result."""
        raise NotImplementedError

    def _argument(self, site: Site, value: Value, with_lambdas: bool = True) -> Found:
        """As `given`, but an outside name is no type here: it may be a constant of any."""
        found = self.given(site, value, with_lambdas)
        return Unsettled() if isinstance(found, Name) and not found.is_value else found

    def _types(self, site: Site, step: Step) -> tuple[Found, ...]:
        return tuple(self.value(site.path, site.scope, each) for each in step.types)

    # Which function

    def _settle(self, site: Site, receiver: Found | None, trail: Sequence[Found], step: Step) -> Reading:
        """The reading of a step whose name has been looked up."""
        callee = self._callee(site, receiver, trail[-1], step)
        if callee and (callee.rivals or callee.has_outside_rivals):
            arguments = [self._argument(site, each, with_lambdas=False) for each in step.values]
            callee = Overloads(self, site.path).best(callee, arguments)
        if isinstance(trail[-1], Member):
            trail = [*trail[:-1], callee or Name((step.name,))]
        return Reading(trail, receiver, callee)

    def _callee(self, site: Site, receiver: Found | None, found: Found, step: Step) -> Member | None:
        if isinstance(found, Member):
            return found._replace(on=receiver) if found.record.receiver else found
        if isinstance(found, Type):
            return self._constructor(site, found, step) if step.mode in CALLS and step.values else None
        return self._standard(site, receiver, found, step) if step.mode in (records.NAME, *CALLS) else None

    def _standard(self, site: Site, receiver: Found | None, found: Found, step: Step) -> Member | None:
        """The standard library's function or member, if it is described."""
        library = self.library(site.path)
        if receiver is None and isinstance(found, Name):
            holder, _, name = found.readings[-1].rpartition(".")
            if step.mode == records.NEW:
                return library.member(name, step._replace(name="constructor"))
            key = holder.rpartition(".")[2] if found.imported else "*"
            if step.mode == records.CALL and (member := library.member(key, step._replace(name=name))):
                return member
        for owner in self.receivers(site.path, site.scope) if receiver is None else [receiver]:
            outside = (each for each in self.ancestors(site.path, owner) if isinstance(each, Name))
            for key in (*(key_of(each) for each in outside if library.describes(each)), "Any"):
                if member := library.member(key, step):
                    return member._replace(on=owner)
        return None

    def _constructor(self, site: Site, type_: Type, step: Step) -> Member | None:
        """It settles its class's type parameters as a function does its own."""
        record = self.record(type_)
        for name in _CONSTRUCTORS if record else ():
            found = self.advance(site.path, site.scope, type_, step._replace(name=name, mode=records.CALL))
            if record and isinstance(found, Member) and found.owner == type_.name:
                first, *rivals = (
                    each._replace(record=each.record._replace(variables=record.variables), on=None)
                    for each in (found, *found.rivals)
                    if each.owner == type_.name
                )
                return first._replace(rivals=tuple(rivals), has_outside_rivals=False)
        return None

    # What it gives

    def result(self, site: Site, reading: Reading, step: Step, with_lambdas: bool = True) -> Found:
        """The value that a step gives to the next."""
        found, callee = reading.trail[-1], reading.callee
        if callee and not isinstance(found, Type) and not (step.mode == records.NEW and step.types):
            declared = self._returned(site, callee, step, with_lambdas)
            return declared if is_known(declared) or callee.path else self._wired(site, reading, step)
        if step.mode == records.CALL and not isinstance(found, Type):
            is_described = isinstance(found, Name) and self.library(site.path).describes(found)
            if not (isinstance(found, Name) and is_described and self.rules(site.path).calls_construct):
                return self._wired(site, reading, step)
            found = found._replace(is_value=True)
        if isinstance(found, Type | Name) and step.types and step.mode != records.BUILT_IN:
            return found._replace(arguments=self._types(site, step))
        if isinstance(found, Type) and callee and callee.record.variables:  # `new Box<>(till)`
            bindings = self._bindings(site, callee, step, len(step.values) if with_lambdas else 0)
            arguments = tuple(bindings.get(name, Unsettled()) for name in callee.record.variables)
            return pruned(found._replace(arguments=arguments))
        return found

    def _returned(self, site: Site, callee: Member, step: Step, with_lambdas: bool) -> Found:
        declared = self._declared(callee)
        if is_generic(declared):
            bindings = self._bindings(site, callee, step, len(step.values) if with_lambdas else 0)
            if with_lambdas:
                self._bind_by_result(site, callee, step, bindings)
            declared = pruned(substituted(declared, bindings))
        if step.mode == records.CALL and not callee.is_function:  # a field that holds a function
            return self._of_function(site, declared, Step("", records.RETURNED))
        return declared

    def _of_function(self, site: Site, found: Found, step: Step) -> Found:
        """A parameter, the receiver or the result of a function that is a value."""
        if isinstance(found, Lambda) and step.mode == records.RETURNED:
            return found.result or (Unsettled() if found.body is None else self._argument(site, found.body))
        function = self.function_type(site.path, found)
        has_receiver = key_of(function) == records.RECEIVER_FUNCTION_TYPE
        *parameters, result = function.arguments if function else (Unsettled(),)
        if step.mode == records.RECEIVER:
            return parameters[0] if has_receiver and parameters else Unsettled(is_absent=True)
        if step.mode == records.RETURNED:
            return result
        position = step.arguments + 1 if has_receiver else step.arguments
        return parameters[position] if position < len(parameters) else Unsettled()

    # Type parameters

    def _bindings(self, site: Site, callee: Member, step: Step, settled: int) -> Bindings:
        """What a call makes of type parameters. Only its first `settled` arguments may read their lambdas."""
        record, overloads = callee.record, Overloads(self, site.path)
        explicit = dict(zip(record.variables, self._types(site, step), strict=False))
        open_ = [name for name in record.variables if not is_known(explicit.get(name))]
        bindings = self._receiver_bindings(site, callee) | explicit
        bindings = {name: found for name, found in bindings.items() if name not in open_}
        if open_ and record.receiver:
            for receiver in [callee.on] if callee.on else self.receivers(site.path, site.scope)[:1]:
                overloads.unify(
                    self.value(callee.path, record.scope, record.receiver), receiver, open_, bindings
                )
        is_whole = settled == len(step.values)
        for position, value in enumerate(step.values if open_ else ()):
            argument = self._argument(site, value, with_lambdas=is_whole)
            declared = overloads.parameter(callee, position, len(step.values), argument)
            if declared and isinstance(argument, Lambda):
                function = self.function_type(site.path, declared) if position < settled else None
                if function and is_generic(function.arguments[-1]):
                    result = self._of_function(site, argument, Step("", records.RETURNED))
                    overloads.unify(function.arguments[-1], result, open_, bindings)
            elif declared:
                is_array = key_of(argument) == records.ARRAY and key_of(declared) != records.ARRAY
                if is_array and isinstance(argument, Name) and record.most == records.MANY:
                    argument = next(iter(argument.arguments), argument)  # it stands for all its elements
                overloads.unify(declared, argument, open_, bindings)
        return bindings

    def _receiver_bindings(self, site: Site, callee: Member) -> Bindings:
        if callee.on is None:
            return {}
        holder = self.ancestor(site.path, callee.on, f"{callee.owner}." if callee.path else callee.owner)
        variables: Sequence[str] = ()
        if isinstance(holder, Type) and (record := self.record(holder)):
            variables = record.variables
        elif holder and not callee.path:
            variables = self.library(site.path).types[callee.owner].variables
        return dict(zip(variables, holder.arguments if holder else (), strict=False)) | {"this": callee.on}

    def _bind_by_result(self, site: Site, callee: Member, step: Step, bindings: Bindings) -> None:
        """In `sort(comparing(x -> x.total()))`, only the outer call says what `x` is."""
        if open_ := [name for name in callee.record.variables if name not in bindings]:
            wanted, result = self.wanted(site, step), self._declared(callee)
            result = self.ancestor(site.path, result, key_of(wanted)) or result
            Overloads(self, site.path).unify(result, wanted, open_, bindings)

    # Frameworks

    def holders(self, path: str, reading: Reading) -> Iterator[str]:
        """The full names that a table of frameworks may know the holder of a name by; "" if it is unknown."""
        found, receiver = reading.trail[-1], reading.receiver
        if receiver is None:
            yield (found.readings[-1] if isinstance(found, Name) else key_of(found)[:-1]).rpartition(".")[0]
        elif not is_known(receiver):
            yield ""
        for each in self.ancestors(path, receiver) if receiver else ():
            yield each.name if isinstance(each, Type) else each.readings[-1]

    def _wired(self, site: Site, reading: Reading, step: Step) -> Found:
        """The result of a call of outside code, which is known if a container or a proxy gives it."""
        table, name = table_for(self.platform.name), step.name.lstrip(".")
        holders = self.holders(site.path, reading) if table.wants(name) else ()
        rows = (row for holder in holders for row in table.rows("call", holder, name))
        results = (
            self._by_row(site, reading, step, row) for row in rows if row.gives in ("same", "instance")
        )
        return next(filter(None, results), Unsettled())

    def _by_row(self, site: Site, reading: Reading, step: Step, row: Row) -> Found | None:
        positions = (each for each in row.target if isinstance(each, int) and each < len(step.values))
        picked = next((self.given(site, step.values[each]) for each in positions), None)
        if row.gives == "same":
            return reading.receiver if "holder" in row.target else picked
        is_class = isinstance(picked, Name) and key_of(picked) == records.CLASS
        return next(
            iter(picked.arguments if isinstance(picked, Name) and is_class else self._types(site, step)), None
        )
