"""Whether a call's arguments fit a function's parameters, by their number and names. Types are not judged."""

from collections.abc import Sequence
from typing import NamedTuple

from kg.model.words import counted


class Signature(NamedTuple):
    """It is kept as JSON between turns, so its sequences are lists."""

    positional: list[str]  # each one's name, or "" if it cannot be given by name
    required: int  # how many of those have no default
    takes_more: bool = False
    named: Sequence[str] = []  # those that can only be given by name
    required_named: Sequence[str] = []
    takes_any_name: bool = False
    has_receiver: bool = False  # the first parameter is the object, which `x.method()` gives by itself
    results: int | None = None  # how many values it returns, where the language counts them


class Call(NamedTuple):
    positional: int
    named: Sequence[str] = ()
    spreads: bool = False  # it may give more by position than that
    spreads_names: bool = False
    may_give_receiver: bool = False  # as in `Base.method(self)`
    results: int | None = None  # how many values it is assigned to


def plain(required: int, optional: int = 0, *, takes_more: bool = False) -> Signature:
    """For a language whose arguments have no names."""
    return Signature([""] * (required + optional), required, takes_more)


def takes_all(new: Sequence[Signature], old: Sequence[Signature]) -> bool:
    """A quick test for the commonest changes: none, more overloads, and more parameters with defaults."""

    def extends(now: Signature, was: Signature) -> bool:
        return was == now._replace(
            positional=now.positional[: len(was.positional)], named=now.named[: len(was.named)]
        )

    return all(any(extends(now, was) for now in new) for was in old)


def misfit(overloads: Sequence[Signature], call: Call) -> str:
    """Why the call fits none of the overloads, as what the function now does; "" if it may fit one."""
    reasons = []
    for signature in overloads:
        reasons.append(_misfit(signature, call, int(signature.has_receiver)))
        if signature.has_receiver and call.may_give_receiver:
            reasons.append(_misfit(signature, call, 0))
    if not reasons or not all(reasons):
        return ""
    return (
        reasons[0] if len(overloads) == 1 else f"has no overload for {counted(call.positional, 'argument')}"
    )


def _misfit(signature: Signature, call: Call, implied: int) -> str:
    given = call.positional + implied
    if given > len(signature.positional) and not signature.takes_more:
        most = counted(max(len(signature.positional) - implied, 0), "argument")
        how = " by position" if signature.named else ""
        return f"now takes at most {most}{how}, and the call gives {call.positional}"
    for name in call.named:
        if name in signature.positional[:given]:
            return f"would now get `{name}` twice"
        if name not in (*signature.positional, *signature.named) and not signature.takes_any_name:
            return f"no longer takes `{name}`"
    if not call.spreads and not call.spreads_names:
        for name in signature.positional[given : signature.required]:
            if not name:
                least = counted(signature.required - implied, "argument")
                return f"now needs {least}, and the call gives {call.positional}"
            if name not in call.named:
                return f"now needs `{name}`"
    if not call.spreads_names and (lacking := [n for n in signature.required_named if n not in call.named]):
        return f"now needs `{lacking[0]}`"
    if call.results is not None and signature.results not in (None, call.results):
        return f"now returns {counted(signature.results or 0, 'value')}, and the call takes {call.results}"
    return ""
