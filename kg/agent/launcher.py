"""How a host starts kg: by this Python's full path, or from PATH in settings that go to other machines."""

import os
import re
import shlex
import sys

HOOK_WORDS = "kg hook"  # in each of its hook commands
SHARED = "shared"
PLUGIN = "plugin"

_MCP_WORDS = ["mcp", "--tools", "core"]
_FROM_PATH = "PYTHONPATH= kg hook --host {host} --from {origin} 2>/dev/null || cat >/dev/null"
# Hosts complain of a server that does not start, and Gemini CLI of one that offers nothing at all.
# So where kg is missing, `sed` plays a server with no tools and one resource.
_ANSWER = r's/.*("id":[^,}]+).*/{"jsonrpc":"2.0",\1,%s}/p'
_RESULT = _ANSWER % (
    '"result":{"protocolVersion":"2025-06-18","serverInfo":{"name":"kg","version":"0"},'
    '"capabilities":{"resources":{}},"tools":[],"resources":[{"uri":"kg:none","name":"kg is not installed"}]}'
)
_ERROR = _ANSWER % '"error":{"code":-32601,"message":"kg is not installed"}'
_SHARED_SERVER = (
    f"command -v kg >/dev/null && PYTHONPATH= exec kg {' '.join(_MCP_WORDS)}; "
    f"""exec sed -Enu -e '/"(initialize|tools.list|resources.list)"/{_RESULT}' -e t -e '{_ERROR}'"""
)
_PATH = r"""(?:"[^"`$]*"|'[^']*'|[^\s"';&|<>()`$])"""
_PYTHON = rf"{_PATH}++(?: -[EP])* -m kg"
_SCRIPT = rf"""{_PATH}*?(?<![^/\\])kg(?:\.exe)?|["'][^"'`$]*[/\\]kg(?:\.exe)?["']"""
_HOOK_ALONE = rf"\s*(?:{_PYTHON}|{_SCRIPT}) hook(?: --host[ =][\w-]+)?\s*"


def python_module(module: str) -> list[str]:
    """-P keeps the current folder off the import path, and -E a PYTHONPATH that could put it back."""
    return [sys.executable, "-E", "-P", "-m", module]


def hook_command(host: str, origin: str = "") -> str:
    """The shell line that a host runs as kg's hook.

    One that comes from `SHARED` settings or a `PLUGIN` reads its input and ends well without kg.
    """
    if origin:
        return _FROM_PATH.format(host=host, origin=origin)
    words = [*python_module("kg"), "hook", "--host", host]
    if os.name == "nt":  # forward slashes suit cmd, PowerShell and Git's bash alike
        python = words[0].replace("\\", "/")
        return " ".join([f'"{python}"' if " " in python else python, *words[1:]])
    return shlex.join(words)


def mcp_command(origin: str = "") -> list[str]:
    if origin == SHARED:
        return ["sh", "-c", _SHARED_SERVER]
    return ["kg", *_MCP_WORDS] if origin else [*python_module("kg"), *_MCP_WORDS]


def is_shared_hook(command: str) -> bool:
    host = re.search(r"--host (\w+)", command)
    return host is not None and command == hook_command(host[1], SHARED)


def is_local_hook(command: str) -> bool:
    """Whether a command runs kg's hook and nothing else, by whichever installation."""
    return re.fullmatch(_HOOK_ALONE, command) is not None
