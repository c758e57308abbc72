"""What an agent reports of its work, and the commits mined from git. None of it is evidence."""

from kg.model.records import ABSENT, AUTHOR, Field, RecordType

DECISION_TYPES = ("correction", "approval", "rejection")
EVENT_TYPES = (
    "file_edit",
    "file_create",
    "file_delete",
    "test_run",
    "lint_run",
    "user_correction",
    "tool_call",
)

_SESSION = Field("session_id")
_REASONING = Field("reasoning", searched=True)
_FILE = Field("file_path", searched=True)  # as text, since the file may not exist yet
_ABOUT = Field("about", "entity", many=True)

DECISION = RecordType(
    "decision",
    "Decision",
    (
        Field("decision_type", required=True, searched=True),
        _SESSION,
        Field("tool_name"),
        Field("agent_proposal", "json"),
        Field("human_correction", "json"),
        _FILE,
        _REASONING,
        _ABOUT,
        AUTHOR,
        ABSENT,
    ),
)
CORRECTION = RecordType(
    "correction",
    "Correction",
    (
        _SESSION,
        _FILE,
        Field("incorrect", term="incorrectText"),
        Field("correct", term="correctText"),
        _REASONING,
        _ABOUT,
        Field("learned", "record"),  # a rule, or a note where no rule fits
    ),
)
ACTION = RecordType(
    "action",
    "ReportedAction",
    (
        Field("event_type", required=True),
        _SESSION,
        Field("description", required=True, searched=True, term="text"),
        _REASONING,
        Field("entities", many=True, term="namedEntity"),
        _ABOUT,
        Field("evidence", "json", term="reportedDetail"),
        Field("success", "boolean", required=True, term="succeeded"),
    ),
)
OUTCOME = RecordType(
    "outcome",
    "ReportedOutcome",
    (
        _SESSION,
        Field("passing", many=True, term="reportedPass"),
        Field("failing", many=True, term="reportedFailure"),
        Field("errors", "json", term="reportedDetail"),
        Field("edited", many=True, term="changedPath"),
    ),
)
COMMIT = RecordType(
    "commit",
    "Commit",
    (
        Field("committed_at", "time", required=True),
        Field("paths", many=True, term="changedPath"),  # as they are named now; none once it is out of reach
        Field("fix", term="fixSubject"),
    ),
    learned=False,
)
