"""The entry point. It imports nothing until it knows the command, since hooks come through here too."""

import gc
import sys


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:  # the process is kg's own
        arguments = sys.argv[1:]
        gc.set_threshold(100_000)  # imports and scans make many objects and few cycles
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        from kg.agent import hook

        return hook.main(arguments[1:])
    from .dispatch import dispatch

    return dispatch(arguments)
