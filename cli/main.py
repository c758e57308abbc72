"""The entry point. It offers each command to the resident, and loads the rest of kg only without one."""

import gc
import os
import sys

from kg.agent.payload import read_payload
from kg.resident import client, wire


def main(arguments: list[str] | None = None) -> int:
    """A program that passes `arguments` has the command run in its own process."""
    if arguments is not None:
        return _run_here(arguments)
    gc.set_threshold(100_000)  # imports and scans make many objects and few cycles
    arguments = sys.argv[1:]
    if _is_hook(arguments):
        run_hook(arguments, read_payload())
        os._exit(0)  # all is closed and flushed, and tearing Python down would add a tenth to the wait
    try:
        code = client.ask(arguments)
    except client.Cut:
        code = None
    except KeyboardInterrupt:
        return 130
    if code is None:
        code = _run_here(arguments)
    gc.freeze()  # or Python would search everything for cycles on its way out
    return code


def _is_hook(arguments: list[str]) -> bool:
    return arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments)


def run_hook(arguments: list[str], payload: bytes) -> None:
    """Through the resident; else here, and then start one for the next hook."""
    request_id, cut_request = os.urandom(8).hex(), ""
    try:
        if client.ask(arguments, payload, request_id) is not None:
            return
    except client.Cut:
        cut_request = request_id
    except KeyboardInterrupt:
        return
    from kg.agent.hook import Hook

    hook = Hook(arguments[1:], cut_request=cut_request)
    hook.answer(payload)
    if hook.workspace and hook.workspace.has_store and wire.is_allowed():
        from kg.resident import control

        control.try_to_start(hook.workspace.root, hook.workspace.folder)


def _run_here(arguments: list[str]) -> int:
    if _is_hook(arguments):
        from kg.agent import hook

        return hook.main(arguments[1:])
    from .dispatch import dispatch

    return dispatch(arguments)
