"""At the end of a turn: rescan, harvest and consolidate, then say what the turn broke."""

from collections.abc import Sequence

from kg.agent import inbox, rule_files, turn_review
from kg.agent.conversation import IDLE, TO_AGENT, TO_PERSON, WATCH, Conversation
from kg.agent.events import Answer, Event, Host
from kg.agent.upkeep import upkeep, upkeep_apart
from kg.code_graph import records
from kg.model import describe
from kg.model.errors import Refused, StoreError
from kg.model.words import counted, one_line
from kg.rules import in_force
from kg.rules.findings import Finding, findings_in, ranked
from kg.store import journal
from kg.store.workspace import Workspace

LOCK_SECONDS = 5.0
_MOST_VIOLATIONS = 4
_MOST_CHARS = 6_000
_WHAT_TO_DO = "Fix the code, or tell the user why it should stay."


def handle(workspace: Workspace, host: Host, event: Event, conversation: Conversation) -> Answer:
    store = workspace.create_store()
    inbox.collect(conversation, event)
    watch = conversation.recall(WATCH)
    since = watch.get("since", journal.head(store).seq)
    violations: list[Finding] = []
    problems: Sequence[str] = ()
    said, is_judged = turn_review.Said(), False
    try:
        outcome = upkeep(workspace, conversation, LOCK_SECONDS)
        violations = _new_violations(workspace, since, outcome.new_violations)
        said = turn_review.end(workspace, conversation, since, LOCK_SECONDS)
        problems, since, is_judged = outcome.failures, journal.head(store).seq, True
    except Refused as error:
        problems = [error.detail]
    except StoreError as error:
        if error.code != "store_busy":
            raise
        upkeep_apart(workspace, conversation, 0)  # it waits its turn, and the next stop reports
    settings = rule_files.as_on_disk(workspace.root, watch.get("settings"))
    notices = rule_files.differences(watch.get("settings") or rule_files.as_at_head(workspace.root), settings)
    with conversation.revise(WATCH) as watch:
        watch |= {"since": since, "settings": settings, IDLE: is_judged}
    if problems and conversation.is_news("problems", "\n".join(problems)):
        notices += [one_line(f"kg could not judge by {problem[:400]}") for problem in problems[:3]]
    notices += conversation.release(TO_PERSON)
    report = "\n".join(filter(None, [said.broken, _report(violations)]))[:_MOST_CHARS]
    if report:
        report = "\n".join(filter(None, [report, said.untested, _WHAT_TO_DO]))
    elif said.untested:  # no reason to send it back
        conversation.hold(TO_AGENT, said.untested)
        notices.append(said.untested)
    if report and event.continued:  # sending it back again could go on for ever
        conversation.hold(TO_AGENT, report)
        notices, report = [report, *notices], ""
    return Answer(send_back=report, notice="\n".join(notices)[:_MOST_CHARS])


def _new_violations(workspace: Workspace, since: int, just_opened: Sequence[Finding]) -> list[Finding]:
    """Any command in this turn may have been the one to open the contradiction."""
    store = workspace.store
    validated = [rule.id for rule in in_force.live_rules(store) if in_force.is_validated(rule)]
    broken = records.violations_by_edits_after(store, since, validated)
    return ranked({found.id: found for found in (*just_opened, *findings_in(store, broken))}.values())


def _report(violations: Sequence[Finding]) -> str:
    if not violations:
        return ""
    lines = [
        f"kg: this turn left {counted(len(violations), 'new violation')} of validated rules in the code."
    ]
    lines += [line[:400] for found in violations[:_MOST_VIOLATIONS] for line in found.lines()]
    lines += describe.omitted(len(violations) - _MOST_VIOLATIONS, "`kg contradictions --open` lists them")
    return "\n".join(lines)
