"""Running a scan's batches on every core.

Workers are fresh interpreters on pipes. Unlike `multiprocessing`'s, they inherit no lock or thread, never
import the caller's main module, and end by themselves when a killed parent's pipe closes.
"""

import os
import pickle
import subprocess
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Self, TypeVar

from kg.model.errors import StoreError
from kg.model.interpreter import python_running

T = TypeVar("T")
_MOST_WORKERS = 16


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS)


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(python_running("kg.scan.worker"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _ask(process: subprocess.Popen[bytes], function: Callable[..., T], arguments: tuple[object, ...]) -> T:
    assert process.stdin and process.stdout
    try:
        process.stdin.write(pickle.dumps((function, arguments)))
        process.stdin.flush()
        result: T | Exception = pickle.load(process.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        raise StoreError(
            "scan_failed", "A scan worker died, perhaps for lack of memory. Build again."
        ) from None
    if isinstance(result, Exception):
        raise result
    return result


class Workers:
    def __init__(self, count: int) -> None:
        self._processes = [_start() for _ in range(count)]
        self._count = count
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        for process in self._processes:
            self._idle.put(process)
        self._threads = ThreadPoolExecutor(count)

    def map(self, function: Callable[..., T], calls: Iterable[tuple[object, ...]], ahead: int) -> Iterator[T]:
        """Results in order. At most `ahead` wait for each worker, so memory does not grow with the tree."""
        waiting: deque[Future[T]] = deque()
        for arguments in calls:
            waiting.append(self._threads.submit(self._call, function, arguments))
            if len(waiting) > ahead * self._count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def leave_a_core(self) -> None:
        """Retire one worker if there is one on every core."""
        if self._idle.qsize() == core_count() > 1:
            self._idle.get().kill()
            # Its thread goes too: one that waited for a free worker would hold the oldest batch back.
            self._threads.shutdown()
            self._threads = ThreadPoolExecutor(self._idle.qsize())

    def _call(self, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
        process = self._idle.get()
        try:
            return _ask(process, function, arguments)
        finally:
            self._idle.put(process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(OSError):
                process.__exit__(None, None, None)
