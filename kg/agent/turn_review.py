"""What an agent is told, at the end of a turn, of what the turn broke and left untested."""

from collections.abc import Sequence
from typing import NamedTuple

from kg.agent.conversation import Conversation
from kg.answers.sections import Section, fitted
from kg.code_graph import timeline
from kg.model.words import counted, one_line, some_of
from kg.review import turns
from kg.review.broken import break_lines
from kg.review.disarming import disarmed_by
from kg.review.surfaces import qualified
from kg.review.untested import untested_among
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.tables import config_tables
from kg.store.workspace import Workspace

_START = "turn"  # the part of a conversation that says how the code stood when the turn began
_MOST_CHARS = 2_500


class Said(NamedTuple):
    broken: str = ""
    untested: str = ""


def begin(workspace: Workspace, conversation: Conversation) -> None:
    start = turns.start_of_turn(workspace)
    with conversation.revise(_START) as memory:
        memory["start"] = start


def end(workspace: Workspace, conversation: Conversation, since: int, wait: float) -> Said:
    """Review the turn that has just ended, and note where the next begins.

    After a scan. `since` is the journal's position when the turn began.
    """
    changed = timeline.files_changed_since(workspace.store, since)
    if not changed:
        return Said()
    turn = turns.turn_since(workspace, conversation.recall(_START).get("start"), changed, wait)
    with conversation.revise(_START) as memory:
        memory["start"] = turn.start_of_next
    sections = [
        Section("Still used", list(break_lines(turn.broken)), more="kg review"),
        Section("Rules to mend in kg.toml, with the user's consent", _disarmed(workspace, turn.gone)),
    ]
    is_any = any(section.lines for section in sections)
    heading = "kg: this turn removed or changed something that is still needed."
    return Said(fitted(heading, sections, _MOST_CHARS) if is_any else "", _untested(workspace, turn.edited))


def _disarmed(workspace: Workspace, gone: Sequence[str]) -> list[str]:
    tables = config_tables(workspace.config)[0] if gone else []
    rules = [Rule(table, path_test(workspace.store)) for table in tables]
    return [one.line() for one in disarmed_by(workspace, rules, gone)]


def _untested(workspace: Workspace, edited: Sequence[str]) -> str:
    """With nothing measured it is silent, since it would say the same at each turn."""
    if not (found := untested_among(workspace, edited)):
        return ""
    shown = some_of(qualified(one.name)[:80] for one in found)
    return one_line(f"kg: this turn left {counted(len(found), 'changed function')} untested: {shown}.")
