"""The test runners that kg measures from within. A new one is a module with a `Runner`, and a line here."""

from collections.abc import Sequence

from kg.oracles.measuring.interface import Runner
from kg.oracles.measuring.pytest_runner import PYTEST

RUNNERS: Sequence[Runner] = (PYTEST,)


def runner_for(root: str, argv: Sequence[str]) -> Runner:
    """A command that none claims, such as `make test`, may start pytest, which needs no change to it."""
    return next((runner for runner in RUNNERS if runner.claims(root, argv)), PYTEST)
