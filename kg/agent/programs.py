"""Which of a command's words are files that it runs, reads or writes, and which are URLs that it fetches."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

_INTERPRETERS = (
    "python node deno bun tsx ts-node ruby php perl lua bash sh zsh source elixir Rscript java swift"
)
_INLINE_CODE = "-c -e -E -p -r -m -n -l --eval --print --check -h --version"
# Programs that show a file's text, as opposed to a few lines or a count.
_VIEWERS = "cat head tail less more bat nl sed"
_READERS = f"{_VIEWERS} wc cut sort uniq diff cmp xxd od sha256sum md5sum grep egrep fgrep rg ag awk jq yq"
_SCRIPT_FIRST = "sed grep egrep fgrep rg ag awk jq yq"
_SENDING = re.compile(r"-[a-zA-Z]*[dFTX]|--(data|form|json|upload|request|post|method|body)")
_LEAVE_TREE_ALONE = "echo printf true : pwd date ls test ["
_GIT_LEAVES_TREE_ALONE = "status diff log show add commit push"


class Uses(NamedTuple):
    program: str
    executes: Sequence[str] = ()
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    fetches: Sequence[str] = ()
    shows: bool = False
    lines: range | None = None  # those that it shows, where its words say so


def uses_of(argv: Sequence[str]) -> Uses:
    """What one simple command does with the files and URLs among its words.

    `argv` is without wrappers. Only known programs are ever named: another word may be a secret.
    """
    program, words = re.sub(r"(?<=python)[\d.]+$", "", os.path.basename(argv[0])), argv[1:]
    operands = [word for word in words if not word.startswith("-")]
    if program in ("curl", "wget"):
        urls = [word for word in operands if re.match("https?://", word, re.IGNORECASE)]
        return Uses(program, fetches=[] if any(map(_SENDING.match, words)) else urls)
    if program in _READERS.split():
        files = operands[1:] if program in _SCRIPT_FIRST.split() else operands
        if program in ("sed", "yq") and any(re.match("-[a-zA-Z]*i|--in-?place", word) for word in words):
            return Uses(program, writes=files)
        return Uses(program, reads=files, shows=program in _VIEWERS.split(), lines=_lines_shown(argv))
    if program == "tee":
        return Uses(program, writes=operands)
    if program in ("cp", "mv") and len(operands) == 2:
        return Uses(program, writes=operands[1:])
    if program == "go" and operands[:1] == ["run"]:
        return Uses(program, executes=[word for word in operands if word.endswith(".go")])
    if program == "." or program in _INTERPRETERS.split():
        return Uses("source" if program == "." else program, executes=_script_in(words))
    return Uses("shell", executes=argv[:1] if "/" in argv[0] else ())


def _lines_shown(argv: Sequence[str]) -> range | None:
    found = re.match(r"sed -n (\d{1,9}),(\d{1,9})p |head -(?:n ?)?(\d{1,9}) ", " ".join(argv))
    return range(int(found[1] or 1), int(found[2] or found[3]) + 1) if found else None


def _script_in(words: Sequence[str]) -> list[str]:
    for word in words:
        if word in _INLINE_CODE.split() or word == "-":
            break
        if not word.startswith("-") and word != "run":
            return [word]
    return []


def leaves_tree_alone(argv: Sequence[str]) -> bool:
    if argv[0] == "git":
        return "".join(argv[1:2]) in _GIT_LEAVES_TREE_ALONE.split()
    return (argv[0] in _LEAVE_TREE_ALONE.split() or argv[0] in _READERS.split()) and not uses_of(argv).writes
