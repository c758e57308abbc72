"""Running the user's command as if kg were not there."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

from kg.model.errors import KgError

_FORWARDED = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
    if hasattr(signal, name)
]


def run_through(argv: Sequence[str], env: Mapping[str, str] | None, *, stdout_to_stderr: bool) -> int:
    """Its exit status, or minus the signal that ended it."""
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def forward(number: int, frame: object) -> None:
        if child is None:
            early.append(number)
        elif not _terminal_sent(number):
            child.send_signal(number)

    is_main = threading.current_thread() is threading.main_thread()
    caught = [number for number in _FORWARDED if is_main and signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, forward) for number in caught}
    try:
        program = shutil.which(argv[0]) if sys.platform == "win32" else None  # it finds `npm.cmd`
        command = [program or argv[0], *argv[1:]]
        child = subprocess.Popen(command, env=env, stdout=2 if stdout_to_stderr else None, close_fds=False)
        for number in early:
            child.send_signal(number)
        return child.wait()
    except OSError as error:
        failure = KgError("cannot_run", f"{argv[0]} cannot be run ({error.strerror}).")
        failure.exit_code = 127 if isinstance(error, FileNotFoundError) else 126  # as a shell has it
        raise failure from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def run_unseen(argv: Sequence[str], env: Mapping[str, str], seconds: float | None) -> int | None:
    """Run a command of kg's own accord, and give its status.

    With no input or output. None if it ran out of time; nothing that it started outlives it.
    """
    command = [shutil.which(argv[0]) or argv[0], *argv[1:]]
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(
        command, env=env, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
    ) as child:
        try:
            return child.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            with suppress(OSError):
                child.kill() if sys.platform == "win32" else os.killpg(child.pid, signal.SIGKILL)


def _terminal_sent(number: int) -> bool:
    """Ctrl-C reaches the whole foreground group, and a second would cut the runner's report short."""
    if sys.platform == "win32":
        return number == signal.SIGINT
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return number in (signal.SIGINT, signal.SIGQUIT) and os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def end_like(status: int) -> int:
    """Die of the signal that stopped the command. One that would dump core becomes a shell's status."""
    if sys.platform != "win32" and -status in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
        sys.stdout.flush()
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return status if status >= 0 else 128 - status
