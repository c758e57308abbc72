"""The log of faults that hooks swallowed so as not to break their host."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from kg.checkout.text import replace_file
from kg.model.errors import KgError
from kg.model.events import timestamp
from kg.store.side_files import append_to_side_file, read_side_file

_FILE = "hook-faults.log"
_MOST_BYTES = 100_000


class Fault(NamedTuple):
    at: str
    hook: str
    code: str
    detail: str


def log_path(store_folder: str) -> str:
    return os.path.join(store_folder, _FILE)


def fault_of(hook: str, error: BaseException) -> Fault:
    """An unforeseen error's own text may quote a command or a file, so only its type and line are kept."""
    if isinstance(error, OSError):
        error = KgError.unexpected(error)
    if isinstance(error, KgError):
        return Fault(timestamp(), hook, error.code, error.detail[:500])
    where, trace = "", error.__traceback__
    while trace:
        where = f" at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
        trace = trace.tb_next
    return Fault(timestamp(), hook, "internal_error", f"{type(error).__name__}{where}. Please report it.")


def log_fault(store_folder: str, fault: Fault) -> None:
    """Log a hook's fault. It never fails, and makes no store. A full log replaces the one before."""
    path = log_path(store_folder)
    with suppress(OSError):
        append_to_side_file(path, json.dumps(fault))
        if os.path.getsize(path) > _MOST_BYTES:
            replace_file(path, f"{path}.1")


def logged_faults(store_folder: str) -> list[Fault]:
    """The faults in the log, oldest first."""
    path, faults = log_path(store_folder), []
    for line in (read_side_file(f"{path}.1") + read_side_file(path)).splitlines():
        with suppress(ValueError, TypeError):
            faults.append(Fault(*map(str, json.loads(line))))
    return faults
