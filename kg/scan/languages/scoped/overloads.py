"""Chooses among overloads by the types of the arguments, and settles type parameters from them."""

from collections.abc import Collection, Sequence

from kg.model import limits
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.found import Found, Lambda, Member, Name, Type, Variable, is_known, key_of
from kg.scan.languages.scoped.hierarchy import Hierarchy
from kg.scan.languages.scoped.records import Chain
from kg.scan.languages.scoped.standard import ROOT_TYPES

# How well an argument fits a parameter. An ancestor fits the less, the further up it is.
_NEVER, _DOUBTFUL, _MAYBE, _GENERIC, _EXACT = -10_000, 0, 10, 20, 200
_PRIMITIVES = frozenset({"boolean", "bool", "byte", "char", "double", "float", "int", "long", "short"})


def _shared(one: Chain, other: Chain) -> Chain:
    """What two declared results agree on: perhaps a class, but not its type arguments."""
    if one == other:
        return one
    raw, other_raw = ([step._replace(types=()) for step in records.chain(each)] for each in (one, other))
    return raw if raw == other_raw else records.UNKNOWN


class Overloads:
    """Works on the calls of one file."""

    def __init__(self, types: Hierarchy, path: str) -> None:
        self._types, self._path = types, path

    def parameter(
        self, member: Member, position: int, count: int, argument: Found | None = None
    ) -> Found | None:
        """The declared type of the parameter that takes one of `count` arguments."""
        record = member.record
        is_trailing = isinstance(argument, Lambda) and position == count - 1
        indices = [min(position, len(record.parameters) - 1) if record.most == records.MANY else position]
        if is_trailing:  # it may skip parameters that have defaults
            indices.append(len(record.parameters) - 1)
        stored = (record.parameters[index] for index in indices if 0 <= index < len(record.parameters))
        found = [self._types.value(member.path, record.scope, each) for each in stored]
        functions = (each for each in found if is_trailing and self._types.function_type(self._path, each))
        return next(functions, found[0] if found else None)

    def best(self, member: Member, arguments: Sequence[Found]) -> Member | None:
        """The overload that fits best: of equals the first, with a result only if they agree on one.

        None if none fits, and an outside one may.
        """
        if len(member.rivals) >= limits.OVERLOADS:
            return member._replace(record=member.record._replace(result=records.UNKNOWN), rivals=())
        candidates: list[Member] = []
        owners: dict[str, str] = {}  # of the nearest with each list of parameters, which overrides the others
        for each in (member, *member.rivals):
            record = each.record
            if (
                owners.setdefault(repr((record.fewest, record.most, record.parameters)), each.owner)
                == each.owner
            ):
                candidates.append(each._replace(on=each.on or member.on))
        scored = [(self._score(each, arguments), each) for each in candidates]
        if fitting := [(score, each) for score, each in scored if score > _NEVER // 2]:
            scored = [
                (score, each) for score, each in fitting if each.on == fitting[0][1].on
            ]  # the nearest `this`
        elif member.has_outside_rivals and self._types.rules(self._path).exact_arguments:
            return None
        top = max(score for score, _ in scored)
        first, *equals = (each for score, each in scored if score == top)
        result = first.record.result
        for other in (each.record.result for each in equals if each.owner == first.owner):
            result = _shared(result, other)
        return first._replace(record=first.record._replace(result=result), rivals=())

    def _score(self, member: Member, arguments: Sequence[Found]) -> int:
        repeats = member.record.most == records.MANY
        score = -_GENERIC - 1 if repeats else 0
        if len(arguments) > member.record.most:  # Scala's counts are not checked before
            return _NEVER
        for position, argument in enumerate(arguments):
            parameter = self.parameter(member, position, len(arguments), argument)
            fit = self._fit(argument, parameter)
            if repeats and isinstance(argument, Name) and key_of(argument) == records.ARRAY:
                fit = max([fit, *(self._fit(element, parameter) for element in argument.arguments)])
            score += fit
        return score

    def _fit(self, argument: Found, parameter: Found | None) -> int:
        wanted = key_of(parameter)
        if parameter is None or not (is_known(argument) or isinstance(argument, Lambda)):
            return _MAYBE
        if isinstance(argument, Lambda):
            return self._lambda_fit(argument, parameter)
        if key_of(argument) == records.NULL:
            return _NEVER if wanted in _PRIMITIVES else _MAYBE
        if isinstance(parameter, Variable):
            fits = (self._fit(argument, bound) for bound in parameter.bounds)
            return min(fits, default=_GENERIC + 1) - 1
        if wanted in ROOT_TYPES or not wanted:
            return _MAYBE
        ancestors = list(self._types.ancestors(self._path, argument))
        if wanted in (keys := [key_of(each) for each in ancestors]):
            return _EXACT - 2 * min(keys.index(wanted), _GENERIC)
        library = self._types.library(self._path)
        is_closed = all(isinstance(each, Type) or library.describes(each) for each in ancestors)
        is_impossible = not isinstance(parameter, Name) or wanted in _PRIMITIVES or wanted == "String"
        return (
            _NEVER
            if is_impossible or (is_closed and isinstance(parameter, Name) and library.describes(parameter))
            else _DOUBTFUL
        )

    def _lambda_fit(self, argument: Lambda, parameter: Found) -> int:
        if function := self._types.function_type(self._path, parameter):
            count = len(function.arguments) - (2 if key_of(function) == records.RECEIVER_FUNCTION_TYPE else 1)
            return _EXACT if argument.parameters in (count, records.ANY_COUNT) else _NEVER
        is_described = isinstance(parameter, Name) and self._types.library(self._path).describes(parameter)
        return _DOUBTFUL if is_described or not isinstance(parameter, Name) else _MAYBE

    def unify(
        self, declared: Found, given: Found, open_: Collection[str], bindings: dict[str, Found]
    ) -> None:
        """Bind the `open_` type parameters in a declared type, so that a given one fits it."""
        if isinstance(declared, Variable):
            if declared.name in open_ and is_known(given) and key_of(given) != records.NULL:
                earlier = bindings.get(declared.name)
                bindings[declared.name] = given if earlier is None else self.common(earlier, given)
        elif isinstance(declared, Type | Name) and declared.arguments:
            same = self._types.ancestor(self._path, given, key_of(declared))
            for inner, other in zip(declared.arguments, same.arguments if same else (), strict=False):
                self.unify(inner, other, open_, bindings)

    def common(self, one: Found, other: Found) -> Found:
        """The nearest type that both values have."""
        keys = {key_of(each) for each in self._types.ancestors(self._path, other)}
        shared = (each for each in self._types.ancestors(self._path, one) if key_of(each) in keys)
        return one if one == other else next(shared, Variable(""))
