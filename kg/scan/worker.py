"""One of `workers`' processes: it answers pickled calls until its pipe closes."""

import gc
import os
import pickle
import sys
from contextlib import suppress


def main() -> None:
    gc.set_threshold(100_000)  # a scan makes many objects and few cycles
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt, pickle.UnpicklingError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                result = function(*arguments)
            except Exception as error:
                result = error
            sys.stdout.buffer.write(pickle.dumps(result))
            sys.stdout.buffer.flush()
    os._exit(0)  # flushing to a dead parent would only complain
