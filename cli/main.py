"""The entry point. It imports nothing until it knows the command, since hooks come through here too."""

import gc
import os
import sys


def main(arguments: list[str] | None = None) -> int:
    is_own_process = arguments is None
    if arguments is None:
        arguments = sys.argv[1:]
        gc.set_threshold(100_000)  # imports and scans make many objects and few cycles
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        from kg.agent import hook

        code = hook.main(arguments[1:])
        if is_own_process:  # all is closed and flushed, and tearing Python down would add a tenth to the wait
            os._exit(code)
        return code
    from .dispatch import dispatch

    code = dispatch(arguments)
    if is_own_process:
        gc.freeze()  # or Python would search everything for cycles on its way out
    return code
