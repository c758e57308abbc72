"""The resident's own process: the hooks and the command line's questions, behind its socket."""

import gc
import socket

from kg.agent.hook import Hook
from kg.checkout.watcher import Watcher
from kg.resident.server import Request, serve
from kg.store.faults import fault_of, log_fault

from .dispatch import dispatch, is_question


def _work(request: Request, watcher: Watcher) -> int | None:
    """Any other command is left to its caller, since it could not safely be run again after a death."""
    if request.payload is not None:
        Hook(request.arguments[1:], watcher=watcher, request_id=request.id).answer(request.payload)
        return 0
    return dispatch(request.arguments, watcher=watcher) if is_question(request.arguments) else None


def main(root: str, store_folder: str, listener: str) -> None:
    gc.freeze()  # the modules are most of the heap, and no collection need go over them again
    gc.set_threshold(100_000)
    try:
        serve(root, store_folder, socket.socket(fileno=int(listener)), _work)
    except Exception as error:
        log_fault(store_folder, fault_of("resident", error))
