"""What `kg run` and `kg results` say of a run."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from kg.model import describe
from kg.model.words import counted, some_of
from kg.oracles.run import Run, is_source
from kg.oracles.runners import is_test_support

_MOST_LISTED = 5


@dataclass
class Summary:
    runner: str
    green: bool | None  # None if the run gave no verdict
    tests: dict[str, int] = field(default_factory=dict)
    supported: int = 0  # facts that this run backs
    validated: int = 0  # facts that are validated now, by any run
    suspended: int = 0
    suspects: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, object]:
        return asdict(self)

    def lines(self) -> Iterator[str]:
        counts = ", ".join(f"{number:,} {verdict}" for verdict, number in self.tests.items() if number)
        verdict = counts or {True: "passed", False: "failed", None: "no verdict"}[self.green]
        suspended = f", and suspends a witness of {self.suspended:,}" if self.suspended else ""
        yield (
            f"{self.runner}: {verdict}. The run supports {counted(self.supported, 'fact')}{suspended}; "
            f"{self.validated:,} validated in all."
        )
        yield from (
            f"Suspect, changed and run by a failing test: {name}" for name in self.suspects[:_MOST_LISTED]
        )
        yield from describe.omitted(len(self.suspects) - _MOST_LISTED, "`kg stats` lists them")
        if self.outdated:
            yield (
                f"The results are older than {some_of(self.outdated, 3)}, "
                "so they validate nothing there. Run the tests again."
            )
        yield from self.notes


def notes_on_measuring(run: Run) -> list[str]:
    """Why a run that was to be measured shows none of the project's code."""
    notes = [*(f"No call can be proved, since {problem}." for problem in run.problems), *run.notes]
    traces = [test.trace for test in run.tests.values() if test.trace]
    ran = {path for trace in (*traces, *run.at_import.values()) for path in trace.paths}
    is_all_python = run.runner == "pytest" and len(traces) == len(run.tests)
    if is_all_python and ran and all(map(is_test_support, filter(is_source, ran))):
        notes.append(
            "The tests ran no code of this tree but their own. If they import an installed copy, "
            "install the project with `pip install -e`."
        )
    return notes
