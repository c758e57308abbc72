"""Telling whoever asked that work goes on, or that it waits. A door listens; with none, nothing is said."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Progress = Callable[[str, int, int], None]  # the step, files done, and files in all: 0 for a wait
SILENT_WAIT = 1.0  # seconds; a longer one is reported

_listener: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def listening(listener: Progress) -> Iterator[None]:
    earlier = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(earlier)


def report(step: str, done: int = 0, total: int = 0) -> None:
    if listener := _listener.get():
        listener(step, done, total)


def in_batches(step: str, files: Sequence[T], size: int, told: Progress = report) -> Iterator[Sequence[T]]:
    for start in range(0, len(files), size):
        told(step, start, len(files))
        yield files[start : start + size]
    if files:
        told(step, len(files), len(files))
