"""How a host starts kg: by this Python's full path, with nothing taken from PATH or the current folder."""

import os
import shlex
import sys

HOOK_WORDS = "-m kg hook"


def python_module(module: str) -> list[str]:
    """-P keeps the current folder off the import path, and -E a PYTHONPATH that could put it back."""
    return [sys.executable, "-E", "-P", "-m", module]


def hook_command(host: str) -> str:
    words = [*python_module("kg"), "hook", "--host", host]
    if os.name == "nt":  # forward slashes suit cmd, PowerShell and Git's bash alike
        python = words[0].replace("\\", "/")
        return " ".join([f'"{python}"' if " " in python else python, *words[1:]])
    return shlex.join(words)


def mcp_command() -> list[str]:
    return [*python_module("kg"), "mcp", "--tools", "core"]
