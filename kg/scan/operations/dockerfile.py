"""Dockerfiles: base images, and the files copied from the build context."""

import json
import re
from collections.abc import Iterator

from kg.scan.manifests.declared import strings
from kg.scan.operations.mentions import UNKNOWN, Anchor, Mentions, context_key, image_key, link, with_defaults
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]

_NOT_DOCKERFILES = (".md", ".mdx", ".rst", ".txt", ".html", ".json", ".dockerignore")
_HEREDOC = re.compile(r"""(?<![^\s\d])<<-?["']?([A-Za-z_]\w*)["']?(?!\S)""")
_WORD = re.compile(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""")


def parse(path: str, text: str) -> Parsed:
    if path.lower().endswith(_NOT_DOCKERFILES):
        return Parsed()
    found = Mentions()
    stages: set[str] = set()
    before_from: dict[str, str] = {}  # only these reach a FROM line
    variables = before_from
    for line, instruction, rest in _instructions(text):
        flags, words = _arguments(rest)
        if instruction in ("ARG", "ENV"):
            for name, equals, value in (word.partition("=") for word in words):
                variables[name] = (
                    with_defaults(value, variables) if equals else before_from.get(name, UNKNOWN)
                )
        elif instruction == "FROM" and words:
            _image(found, with_defaults(words[0], before_from), stages, "runtime", line)
            stages.update(word.lower() for word in words[2:3])
            variables = {}
        elif instruction in ("COPY", "ADD") and "--from" in dict(flags):
            _image(
                found, with_defaults(dict(flags)["--from"], before_from | variables), stages, "build", line
            )
        elif instruction in ("COPY", "ADD"):
            for source in words[:-1]:
                _source(found, with_defaults(source, variables), line)
        elif instruction == "RUN":
            for mount in (value for flag, value in flags if flag == "--mount"):
                _mount(found, with_defaults(mount, variables), stages, line)
    return found.parsed()


def _image(found: Mentions, name: str, stages: set[str], scope: str, line: int) -> None:
    if name.lower() not in stages and not name.isdigit():
        found.image(name, scope, line, [image_key(name), context_key(name)])


def _source(found: Mentions, source: str, line: int) -> None:
    if not source.startswith(("<<", "git@")) and "://" not in source:
        found.path(f"{Anchor.CONTEXT}/{source}", line)


def _mount(found: Mentions, mount: str, stages: set[str], line: int) -> None:
    options = {key: value for key, _, value in (option.partition("=") for option in mount.split(","))}
    if "from" in options:
        _image(found, options["from"], stages, "build", line)
    elif options.get("type", "bind") == "bind":
        _source(found, options.get("source", options.get("src", ".")), line)


def _arguments(rest: str) -> tuple[list[tuple[str, str]], list[str]]:
    flags, position = [], 0
    while flag := re.compile(r"(--[\w-]+)=?(\S*)\s*").match(rest, position):
        flags.append((flag[1].lower(), flag[2].strip("\"'")))
        position = flag.end()
    try:
        if rest.startswith("[", position):
            return flags, strings(json.loads(rest[position:]))
    except ValueError:
        pass  # Docker, too, then reads it as plain words
    return flags, [re.sub("[\"']", "", word) for word in _WORD.findall(rest, position)]


def _instructions(text: str) -> Iterator[tuple[int, str, str]]:
    """Each instruction's line, name and arguments, with continued lines joined and heredocs passed over."""
    escape = "`" if re.match(r"(?i)(?:#[^\n]*\n){0,3}#[ \t]*escape[ \t]*=[ \t]*`", text) else "\\"
    lines = enumerate(text.split("\n"), 1)
    pieces: list[str] = []
    first = 0
    for number, line in lines:
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        first = first if pieces else number
        pieces.append(line.rstrip().removesuffix(escape))
        if line.rstrip().endswith(escape):
            continue
        name, *rest = "".join(pieces).split(None, 1)
        pieces = []
        yield first, name.upper(), "".join(rest)
        for end in _HEREDOC.findall("".join(rest)) if name.upper() in ("RUN", "COPY", "ADD") else ():
            next((body for _, body in lines if body.strip() == end), None)
