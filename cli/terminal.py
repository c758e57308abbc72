"""What a command takes from its terminal and gives to it: files and stdin, results, warnings and progress."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from kg.checkout import formats, text
from kg.model.events import Json
from kg.model.words import one_line
from kg.operations.operation import Document, FileText, Result
from kg.scan.build import Progress

if TYPE_CHECKING:
    import rich.progress

_WORTH_A_BAR = 200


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
        sys.stdout.write("".join(f"{one_line(line)}\n" for line in result.lines()))
    sys.stdout.flush()
    return getattr(result, "exit_code", 0)


def warn(message: str) -> None:
    print(one_line(message), file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On a terminal, and only once there is enough work to be worth loading rich."""
    bar: rich.progress.Progress | None = None
    with ExitStack() as cleanup:

        def advance(step: str, done: int, total: int) -> None:
            nonlocal bar
            if bar is None and total >= _WORTH_A_BAR and sys.stderr.isatty():
                from rich.console import Console
                from rich.progress import Progress

                bar = cleanup.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.add_task(step)
            if bar is not None:
                bar.update(bar.task_ids[0], description=step, completed=done, total=total)

        yield advance
