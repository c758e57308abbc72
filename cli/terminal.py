"""What a command takes from its terminal and gives to it: files and stdin, results, warnings and progress."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from kg.checkout import formats, text
from kg.model.events import Json
from kg.model.words import one_line
from kg.operations.operation import Document, FileText, Result
from kg.store.progress import listening

if TYPE_CHECKING:
    import rich.progress

_WORTH_SHOWING = 200  # files
_FIRST_LINE, _BETWEEN_LINES = 2.0, 10.0  # seconds


class Printed(NamedTuple):
    """The result of a command that wrote its own output."""

    exit_code: int = 0

    def to_json(self) -> Json:
        return {}

    def lines(self) -> list[str]:
        return []


def read_as(type_: object, path: str, limit: int) -> object:
    """A file, or stdin for `-`, as a parameter's type wants it: bytes, text, or else JSON."""
    try:
        content = _stdin(limit) if path == "-" else text.read_bytes(path, limit)
        if type_ is bytes:
            return content
        decoded = text.decode(content)
        if type_ is FileText:
            return FileText(decoded, "" if path == "-" else path)
        return decoded if type_ is str else formats.load_json(decoded)
    except text.Unreadable as error:
        raise text.Unreadable(error.reason, "stdin" if path == "-" else path) from None


def _stdin(limit: int) -> bytes:
    if sys.stdin is None:
        raise text.Unreadable("closed")
    if len(content := sys.stdin.buffer.read(limit + 1)) > limit:
        raise text.Unreadable(f"larger than the limit of {limit:,} bytes")
    return content


def show(result: Result, as_json: bool) -> int:
    """Print a result, and return its exit code."""
    if as_json and not isinstance(result, Printed):
        print(json.dumps(result.to_json()))
    elif isinstance(result, Document):
        sys.stdout.flush()
        sys.stdout.buffer.write(result.text.removesuffix("\n").encode() + b"\n")
    else:
        sys.stdout.write("".join(f"{_printable(line)}\n" for line in result.lines()))
    sys.stdout.flush()
    return getattr(result, "exit_code", 0)


def _printable(line: str) -> str:
    """Tabs stay, since source is indented with them, and they can neither start a line nor hide one."""
    return "\t".join(map(one_line, line.split("\t")))


def warn(message: str) -> None:
    print(one_line(message), file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator[None]:
    """On stderr: each wait, and long work as a bar on a terminal, or else as a line now and then."""
    bar: rich.progress.Progress | None = None
    next_line = time.monotonic() + _FIRST_LINE

    def advance(step: str, done: int, total: int) -> None:
        nonlocal bar, next_line
        is_long = total >= _WORTH_SHOWING and done < total
        if not total:
            warn(step)
        elif not is_long:  # what follows may want the terminal for itself
            cleanup.close()
            bar = None
        elif sys.stderr.isatty():
            bar = bar or cleanup.enter_context(_new_bar())
            bar.update(bar.task_ids[0], description=step, completed=done, total=total)
        elif time.monotonic() >= next_line:
            warn(f"{step}: {done:,} of {total:,} files.")
            next_line = time.monotonic() + _BETWEEN_LINES

    with ExitStack() as cleanup, listening(advance):
        yield


def _new_bar() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    bar.add_task("")
    return bar
