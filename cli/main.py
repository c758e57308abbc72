"""The entry point. It imports nothing until it knows the command, since hooks come through here too."""

import sys


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    from .dispatch import dispatch

    return dispatch(arguments)
