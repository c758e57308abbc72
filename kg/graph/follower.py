"""Having the first graph made in another process, while a long scan is still recording.

Whatever goes wrong there, the graph is left with no position, so its next use makes it again or says why
it cannot.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import IO

from kg.graph import position
from kg.model.interpreter import python_running
from kg.store.workspace import Workspace

MORE, DONE = b"+", b"."


class Follower(ExitStack):
    """Its block ends once the graph holds all that was recorded in it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace

    def expect_more(self) -> None:
        """The first call starts the process, unless there is a graph that can catch up."""
        _send(self._pipe, MORE)

    @cached_property
    def _pipe(self) -> IO[bytes] | None:
        if not position.read_copy(self._workspace.folder):
            with suppress(OSError):  # no more processes are to be had
                return self.enter_context(_process(self._workspace))
        return None


def _send(pipe: IO[bytes] | None, message: bytes) -> None:
    if pipe:
        with suppress(OSError):
            pipe.write(message)


@contextmanager
def _process(workspace: Workspace) -> Iterator[IO[bytes] | None]:
    import subprocess

    command = python_running("kg.graph.growing", workspace.root, workspace.folder)
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as process:
        try:
            yield process.stdin
            _send(process.stdin, DONE)
            process.wait()
        finally:
            process.kill()
