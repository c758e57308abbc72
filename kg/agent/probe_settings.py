"""What `kg install` writes so that the agent's test runs are measured, or are not.

Claude Code takes a variable from the start hook. Codex and Gemini CLI take one only from their settings.
"""

import os
import re
from collections.abc import Iterator, MutableMapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kg.agent import settings
from kg.agent.events import Host
from kg.agent.measuring import OFF_FILE
from kg.checkout import text
from kg.model import limits
from kg.oracles.probe.wire import WHEEL

_OFF_TEXT = b"Written by `kg install --no-measure`: kg does not measure the agent's test runs.\n"
_OUR_LINE = re.compile(rf"^PYTHONPATH=.*{re.escape(WHEEL)}.*\n?".encode(), re.MULTILINE)


class Wanted(NamedTuple):
    path: str
    content: bytes | None  # None leaves the file as it is, and empty content removes it
    left_out: str = ""  # why the probe cannot be put there


def wanted(host: Host, home: str, wheel: str, *, is_off: bool) -> Iterator[Wanted]:
    """What each of a host's files must hold for measuring to be on, or off.

    `home` is the host's folder. With no `wheel`, what an earlier install wrote is taken out.
    """
    off = os.path.join(home, OFF_FILE)
    if is_off != os.path.exists(off):
        yield Wanted(off, _OFF_TEXT if is_off else b"")
    if host.name == "codex":
        yield _for_codex(os.path.join(home, host.setup.mcp_file), wheel)
    elif host.name == "gemini":
        yield _for_gemini(Path(home, ".env"), wheel)


def why_not(host: Host, *, is_portable: bool) -> str:
    """Why a host's test runs cannot be measured, or "".

    `is_portable` says that the settings serve other projects or other machines too.
    """
    if host.name in ("copilot", "cursor"):
        return "kg cannot set a variable in its shell"
    return "that takes a path in this project's own settings" if is_portable and host.name != "claude" else ""


def _for_codex(path: str, wheel: str) -> Wanted:
    """The setting replaces the shell's own value."""
    reasons = (
        ["PYTHONPATH is set in this shell"] if wheel and _users_path(os.environ.get("PYTHONPATH", "")) else []
    )
    content = settings.revised(path, partial(_set_variable, "" if reasons else wheel, reasons))
    return Wanted(path, content, "".join(reasons[:1]))


def _users_path(value: object) -> bool:
    return any(entry and not entry.endswith(WHEEL) for entry in str(value).split(os.pathsep))


def _set_variable(wheel: str, reasons: list[str], config: settings.Settings) -> None:
    policy = config.get("shell_environment_policy", {})
    variables = policy.get("set", {}) if isinstance(policy, MutableMapping) else None
    if not isinstance(variables, MutableMapping) or _users_path(variables.get("PYTHONPATH", "")):
        reasons += ["its settings have their own PYTHONPATH"] if wheel else []
    elif wheel:
        config.setdefault("shell_environment_policy", {}).setdefault("set", {})["PYTHONPATH"] = wheel
    elif variables.pop("PYTHONPATH", None) and not variables:
        del policy["set"]
        if not policy:
            del config["shell_environment_policy"]


def _for_gemini(path: Path, wheel: str) -> Wanted:
    """Gemini CLI reads only the first such file that it finds, so a new one could hide the user's keys."""
    old = text.read_bytes(str(path), limits.HOST_SETTINGS_BYTES) if path.exists() else b""
    new, reason = _OUR_LINE.sub(b"", old), ""
    others = (top / name for top in (*path.parents[1:], Path.home()) for name in (".gemini/.env", ".env"))
    hidden = next((other for other in others if other != path and other.is_file()), None)
    if wheel and hidden and not new:
        reason = f"a .gemini/.env would hide {hidden}"
    elif wheel and (re.search(rb"(?m)^\s*(export\s+)?PYTHONPATH\s*=", new) or b"\0" in new or "'" in wheel):
        reason = f"{path} cannot take another PYTHONPATH"
    elif wheel:
        new += (b"" if new[-1:] in (b"", b"\n") else b"\n") + os.fsencode(f"PYTHONPATH='{wheel}'\n")
    return Wanted(str(path), None if new == old else new, reason)
