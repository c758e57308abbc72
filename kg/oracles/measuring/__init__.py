"""The test runners that kg measures from within. A new one is a module with a `Runner`, and a line here."""

from collections.abc import Sequence

from kg.oracles.measuring.go_runner import GO_TEST
from kg.oracles.measuring.interface import Runner
from kg.oracles.measuring.node_runners import JEST, NODE_TEST, VITEST
from kg.oracles.measuring.pytest_runner import PYTEST

RUNNERS: Sequence[Runner] = (PYTEST, VITEST, JEST, NODE_TEST, GO_TEST)


def runner_for(folder: str, argv: Sequence[str]) -> Runner:
    """The runner that measures a command.

    A command that none claims, such as `make test`, may start pytest, which needs no change to it.
    """
    return next((runner for runner in RUNNERS if runner.claims(folder, argv)), PYTEST)
