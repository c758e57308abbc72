"""`kg hook`: a host's payload in, its reply out. Whatever goes wrong, the host goes on."""

import importlib
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from kg.agent import hosts
from kg.agent.conversation import Conversation
from kg.agent.events import AFTER_TOOL, BEFORE_TOOL, SAID, START, STOP, Event, Host
from kg.agent.launcher import HOOK_WORDS
from kg.agent.roots import root_for
from kg.checkout.git import STORE_FOLDER, find_root
from kg.model import limits
from kg.model.actors import Actor
from kg.model.errors import Refused
from kg.model.events import Json
from kg.store.faults import fault_of, log_fault
from kg.store.side_files import read_side_file
from kg.store.workspace import Workspace

# Each module has a `handle`, and only the one in use is imported.
_HANDLERS = {
    START: "on_start",
    SAID: "on_message",
    BEFORE_TOOL: "before_tool",
    AFTER_TOOL: "after_tool",
    STOP: "on_stop",
}
_BUSY_SECONDS = {BEFORE_TOOL: 3.0, AFTER_TOOL: 1.0}
_PATIENT_SECONDS = 10.0


def main(arguments: Sequence[str]) -> int:
    """It reads its own arguments: a parser would take longer to load, and exit 2, which blocks the host."""
    call = _Call()
    try:
        if reply := call.reply(_options(arguments)):
            sys.stdout.write(json.dumps(reply) + "\n")
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as error:
        call.report(error)
    return 0


def _options(arguments: Sequence[str]) -> dict[str, str]:
    words = [part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    return dict(pairwise(words))


def _payload() -> Json:
    content = sys.stdin.buffer.read(limits.HOOK_PAYLOAD_BYTES + 1)
    if len(content) > limits.HOOK_PAYLOAD_BYTES:
        while sys.stdin.buffer.read(1 << 20):  # or the host would meet a broken pipe
            pass
        raise Refused("too_large", f"A hook's payload may have {limits.HOOK_PAYLOAD_BYTES:,} bytes.")
    try:
        try:
            payload = json.loads(content)
        except UnicodeDecodeError:
            payload = json.loads(content.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise Refused("bad_payload", "The hook's input is not a JSON object.")
    return payload


class _Call:
    """Remembers as much as it has learned of where it is, for the fault log."""

    def __init__(self) -> None:
        self._name = "hook"
        self._folder = os.environ.get("KG_DB", "")

    def reply(self, options: dict[str, str]) -> Json:
        self._folder = named = options.get("--db", self._folder)
        payload = _payload()
        host = hosts.host_named(options.get("--host", hosts.DEFAULT))
        is_borrowed = host.name != "cursor" and "cursor_version" in payload
        host = hosts.host_named("cursor") if is_borrowed else host
        if (event := host.read(payload)) is None:
            return {}
        self._name = f"{host.name} {event.name}"
        event = event._replace(cwd=os.path.realpath(event.cwd or os.getcwd()))
        root = root_for(event, store_is_named=bool(named))
        if root is None or (is_borrowed and _has_own_hooks(host, root)):
            return {}
        return self._handle(host, event, root, named)

    def _handle(self, host: Host, event: Event, root: str, db: str) -> Json:
        patience = _BUSY_SECONDS.get(event.moment, _PATIENT_SECONDS)
        with Workspace(root, Actor("hook", host.name), db, busy_seconds=patience) as workspace:
            self._folder = workspace.folder
            handler = importlib.import_module(f"kg.agent.{_HANDLERS[event.moment]}")
            conversation = Conversation.with_id(workspace.folder, event.conversation)
            return host.reply(event, handler.handle(workspace, host, event, conversation))

    def report(self, error: BaseException) -> None:
        fault = fault_of(self._name, error)
        with suppress(Exception):
            folder = self._folder or os.path.join(find_root(os.getcwd()), STORE_FOLDER)
            if self._folder or not os.path.islink(folder):
                log_fault(folder, fault)
        with suppress(Exception):
            print(f"kg hook: {fault.detail} [{fault.code}]", file=sys.stderr)
            if os.environ.get("KG_DEBUG"):
                import traceback

                traceback.print_exception(error)


def _has_own_hooks(host: Host, root: str) -> bool:
    """Cursor runs Claude Code's hooks as well as its own, and one answer is enough."""
    files = (
        os.path.join(top, host.setup.home, host.setup.hooks_file) for top in (root, os.path.expanduser("~"))
    )
    return any(HOOK_WORDS.encode() in read_side_file(path) for path in files)
