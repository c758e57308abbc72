"""What two texts can share: runs of eight words (shingles), and tokens that make things happen (anchors).

Every pattern is bounded or can start only at the start of a token, so time is linear in the text.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from kg.model.redaction import without_secrets

SHINGLE_WORDS = 8
Shingle = tuple[str, ...]

_COMMANDS = (
    "aws az bash cat chmod chown cp crontab curl dd docker eval exec gcloud gh git helm kill kubectl make "
    "mv nc ncat node npx openssl perl powershell psql pwsh python python3 rm rsync ruby scp sh source ssh "
    "sudo systemctl tar terraform wget zsh"
)
_MANAGERS = (
    "apk apt apt-get brew bun cargo composer conda dnf gem go npm pip pip3 pipx pnpm poetry uv yarn yum"
)
_STOP_WORDS = re.compile(
    "a|after|all|an|and|as|at|before|but|by|first|for|from|if|in|into|is|it|of|on|once|or|so|that|the|then|"
    "this|to|using|via|when|which|with"
)
_WORD = re.compile(r"\w+")
_URL = re.compile(r"\b(?:https?|ftp)://[^\s<>\"'`()\[\]{}|\\]+", re.IGNORECASE)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}\.[A-Za-z]{2,24}\b")
_IP = re.compile(r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)", re.ASCII)
_ENV = re.compile(r"\$\{?([A-Z][A-Z0-9_]{2,})\b|(?<!\w)([A-Z][A-Z0-9_]{3,})=")
_PATH = re.compile(r"(?<![\w/.~:\\<-])(?:(?:~|\.\.?)?(?:/[\w.@+-]+){2,}|[A-Za-z]:(?:\\[\w.@+-]+){2,})")
_ARGUMENTS = r"((?:[ \t]{1,8}[^\s`|;&]{1,300}){1,8})"
# The arguments are only looked at, so that a command among them, as after `sudo`, is found as well.
_COMMAND = re.compile(rf"(?<![\w./-])({'|'.join(_COMMANDS.split())})(?={_ARGUMENTS})")
_INSTALL = re.compile(rf"(?<![\w./-])(?:{'|'.join(_MANAGERS.split())})[ \t]+(?:install|add|get){_ARGUMENTS}")
_OPERATIVE = re.compile(r"[\d/.:$~=@\\]|\w-\w")
_TRAILING = ".,;:!?)]}'\"*"


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def shingles(words: Sequence[str]) -> Iterator[Shingle]:
    return zip(*(islice(words, start, None) for start in range(SHINGLE_WORDS)), strict=False)


def anchors(text: str) -> set[str]:
    """The text's distinctive tokens, each as KIND:TOKEN."""
    found = {anchor for url in set(_URL.findall(text)) for anchor in _url_anchors(url)}
    rest = _URL.sub(" ", text)
    found.update(f"email:{address.lower()}" for address in (_EMAIL.findall(rest) if "@" in rest else ()))
    found.update(f"ip:{address}" for address in _IP.findall(text) if _is_remote(address))
    found.update(f"env:{used or assigned}" for used, assigned in _ENV.findall(text))
    found.update(f"path:{path.rstrip(_TRAILING)}" for path in _PATH.findall(rest))
    for command, arguments in _COMMAND.findall(text):
        operand = next(_operands(arguments), "").rstrip(_TRAILING)
        if _OPERATIVE.search(operand):
            found.add(f"cmd:{command} {operand}")
    for arguments in _INSTALL.findall(text):
        found.update(f"pkg:{package}" for package in _packages(arguments))
    return found


def _url_anchors(typed: str) -> Iterator[str]:
    """Without credentials or a query, as fetched URLs are kept."""
    url = without_secrets(typed.rstrip(_TRAILING)).partition("#")[0].rstrip("/").lower()
    host = url.partition("://")[2].partition("/")[0].partition(":")[0]
    if len(url) > 10:
        yield f"url:{url}"
    if "." in host and (not _IP.fullmatch(host) or _is_remote(host)):
        yield f"host:{host}"


def _is_remote(address: str) -> bool:
    return address not in ("0.0.0.0", "127.0.0.1") and all(int(part) < 256 for part in address.split("."))


def _operands(arguments: str) -> Iterator[str]:
    return (word.lstrip("'\"").lower() for word in arguments.split() if not word.startswith("-"))


def _packages(arguments: str) -> Iterator[str]:
    for word in islice(_operands(arguments), 4):
        name = word.rstrip(_TRAILING)
        if _STOP_WORDS.fullmatch(name) or not _WORD.search(name):
            return
        yield name
        if name != word:  # the sentence ends here
            return
