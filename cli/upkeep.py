"""Commands about the store itself."""

from argparse import Namespace

from kg.store.workspace import Workspace

from .common import Reply, command


@command()
def stats(workspace: Workspace, options: Namespace) -> Reply:
    """Count what the model holds, and how much of it is proved."""
    from kg.answers import stats

    numbers = stats.stats(workspace)
    return Reply(numbers, stats.lines(numbers))


@command()
def doctor(workspace: Workspace, options: Namespace) -> Reply:
    """Check the journal, the state and the graph; rebuild the last two if they are wrong."""
    from kg.answers.doctor import doctor

    diagnosis = doctor(workspace)
    return Reply(diagnosis.to_json(), diagnosis.lines(), 0 if diagnosis.ok else 1)
