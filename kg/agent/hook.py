"""`kg hook`: a host's payload in, its reply out. Whatever goes wrong, the host goes on."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise

from kg.agent import hosts, repeats
from kg.agent.conversation import Conversation
from kg.agent.events import AFTER_TOOL, BEFORE_TOOL, SAID, START, STOP, Answer, Event, Host
from kg.agent.launcher import HOOK_WORDS
from kg.agent.payload import read_payload
from kg.agent.roots import root_for
from kg.checkout.git import STORE_FOLDER, find_root
from kg.checkout.watcher import Watcher
from kg.model import limits, names
from kg.model.actors import Actor
from kg.model.errors import Refused
from kg.model.events import Json
from kg.sharing.step import in_step
from kg.store.faults import fault_of, log_fault
from kg.store.side_files import read_side_file
from kg.store.workspace import Workspace

_BUSY_SECONDS = {BEFORE_TOOL: 3.0, AFTER_TOOL: 1.0}
_PATIENT_SECONDS = 10.0

Handler = Callable[[Workspace, Host, Event, Conversation], Answer]


def main(arguments: Sequence[str]) -> int:
    Hook(arguments).answer(read_payload())
    return 0


def _handler_for(moment: str) -> Handler:
    """Without a resident a hook pays for each module that it loads, so it loads its own handler alone."""
    if moment == START:
        from kg.agent.on_start import handle
    elif moment == SAID:
        from kg.agent.on_message import handle
    elif moment == BEFORE_TOOL:
        from kg.agent.before_tool import handle
    elif moment == AFTER_TOOL:
        from kg.agent.after_tool import handle
    else:
        from kg.agent.on_stop import handle
    return handle


def _options(arguments: Sequence[str]) -> dict[str, str]:
    """A parser would exit 2 on a mistake, and that blocks the host."""
    words = [part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    return dict(pairwise(words))


def _parsed(content: bytes) -> Json:
    if len(content) > limits.HOOK_PAYLOAD_BYTES:
        raise Refused("too_large", f"A hook's payload may have {limits.HOOK_PAYLOAD_BYTES:,} bytes.")
    try:
        payload = json.loads(content.decode(json.detect_encoding(content), "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise Refused("bad_payload", "The hook's input is not a JSON object.")
    return payload


class Hook:
    """One call by a host. The resident gives it a `watcher` and a `request_id`.

    A caller whose resident died gives the same id as `cut_request`, and the work is done again. Each write
    of a hook changes nothing the second time.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        *,
        watcher: Watcher | None = None,
        request_id: str = "",
        cut_request: str = "",
    ) -> None:
        self._options = _options(arguments)
        self._watcher, self._request_id, self._cut_request = watcher, request_id, cut_request
        self._db = self._options.get("--db", os.environ.get("KG_DB", ""))
        self._install = " ".join(arguments)
        self._name = "hook"
        self.workspace: Workspace | None = None  # where it worked, once that is known

    def answer(self, content: bytes) -> None:
        """Print the reply, if there is one."""
        try:
            if reply := self._reply(_parsed(content)):
                print(json.dumps(reply), flush=True)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (Exception, KeyboardInterrupt) as error:
            self._report(error)

    def _reply(self, payload: Json) -> Json:
        installed = hosts.host_named(self._options.get("--host", hosts.DEFAULT))
        host = hosts.sender_of(payload, installed)
        is_borrowed = host.name == "cursor" and installed is not host
        if (event := host.read(payload)) is None:
            return {}
        self._name = f"{host.name} {event.name}"
        event = event._replace(cwd=os.path.realpath(event.cwd or os.getcwd()))
        root = root_for(event, store_is_named=bool(self._db))
        if root is None or (is_borrowed and _has_own_hooks(host, root)):
            return {}
        return host.reply(event, self._handle(host, event, root, names.digest(json.dumps(payload))))

    def _handle(self, host: Host, event: Event, root: str, payload_hash: str) -> Answer:
        actor, patience = Actor("hook", host.name), _BUSY_SECONDS.get(event.moment, _PATIENT_SECONDS)
        workspace = Workspace(root, actor, self._db, busy_seconds=patience, watcher=self._watcher)
        self.workspace = workspace
        with workspace, in_step(workspace):
            conversation = Conversation.with_id(workspace.folder, event.conversation)
            if event.moment == START:
                workspace.create_store()
            if workspace.has_store and repeats.is_taken(conversation, payload_hash, self._install):
                return Answer()
            conversation.keep_undo(self._request_id)
            if self._cut_request:
                conversation.undo(self._cut_request)
            fresh = repeats.without_repeats(conversation, event) if host.repeats_send_backs else event
            answer = _handler_for(event.moment)(workspace, host, fresh, conversation)
            if host.repeats_send_backs and event.moment == STOP:
                repeats.remember_stop(conversation, event, answer)
            return answer

    def _report(self, error: BaseException) -> None:
        fault = fault_of(self._name, error)
        with suppress(Exception):
            known = self.workspace.folder if self.workspace else self._db
            folder = known or os.path.join(find_root(os.getcwd()), STORE_FOLDER)
            if known or not os.path.islink(folder):
                log_fault(folder, fault)
        with suppress(Exception):
            print(f"kg hook: {fault.detail} [{fault.code}]", file=sys.stderr)
            if os.environ.get("KG_DEBUG"):
                sys.excepthook(type(error), error, error.__traceback__)


def _has_own_hooks(host: Host, root: str) -> bool:
    """Cursor runs Claude Code's hooks as well as its own, and one answer is enough."""
    files = (
        os.path.join(top, host.setup.home, host.setup.hooks_file) for top in (root, os.path.expanduser("~"))
    )
    return any(HOOK_WORDS.encode() in read_side_file(path) for path in files)
