"""Telling vendored, generated and minified code from a project's own. `docs/languages.md` states the rule."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from kg.checkout.config import bad_config
from kg.checkout.text import Unreadable

Settings = Mapping[str, Sequence[str]]  # `[scan]` of kg.toml

# The keys of `[scan]`, in the order that they win.
_OVERRIDES = ("own", "vendored", "generated")
_KEYS = ("exclude", *_OVERRIDES)

_VENDORED_PATH = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed)?|(?:third|3rd)[-_]?party|node_modules|bower_components|site-packages|(?-i:Pods))/",
    re.IGNORECASE,
)
_GENERATED_PATH = re.compile(
    r"(?:^|/)__generated__/|(?:_pb2(?:_grpc)?\.pyi?|\.pb\.\w+|\.(?:g|freezed)\.dart|\.(?:g|designer)\.cs|\.generated\.\w+)$",
    re.IGNORECASE,
)
_HEADER_CHARS = 4_000
_HEADER = re.compile(
    r"""(?:\s+|<\?php|(?:\#|//|--)[^\n]*|/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)|\"\"\".*?(?:\"\"\"|\Z))*+""",
    re.DOTALL,
)
_SAYS_GENERATED = re.compile(
    r"^\W*(?:@generated\b|<auto-?generated"
    r"|this (?:file|code) (?:is|was|has been) (?:automatically |auto-?)generated)",
    re.IGNORECASE | re.MULTILINE,
)
_SAYS_HANDS_OFF = re.compile(r"(?:do not|don't|never) (?:manually |hand-)?(?:edit|modify)", re.IGNORECASE)

_SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")
_LONG_LINE = 500


def check_settings(settings: Settings) -> None:
    """Refuses a `[scan]` table that would not do what it says."""
    for key, patterns in settings.items():
        if key not in _KEYS:
            raise bad_config(f"unknown key `{key}` in [scan]. Known keys: {', '.join(_KEYS)}.")
        if not isinstance(patterns, list) or not all(isinstance(pattern, str) for pattern in patterns):
            raise bad_config(f'`{key}` in [scan] must be a list of paths, such as {key} = ["lib/extern/"].')
        _matcher(tuple(patterns))


def is_listed(path: str, settings: Settings, key: str) -> bool:
    return bool(settings.get(key)) and _matcher(tuple(settings[key]))(path)


def mark_for(path: str, text: str, settings: Settings) -> str:
    """`vendored`, `generated` or "". `Unreadable` skips the file."""
    for key in _OVERRIDES:
        if is_listed(path, settings, key):
            return "" if key == "own" else key
    if _is_minified(path.lower(), text):
        raise Unreadable("minified; to scan it, list it under [scan] in kg.toml")
    if _VENDORED_PATH.search(path):
        return "vendored"
    return "generated" if _GENERATED_PATH.search(path) or _says_generated(text) else ""


@cache
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(
            pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in patterns
        ).match_file
    except (ValueError, re.error) as error:
        raise bad_config(f"a pattern in [scan] cannot be read: {error}") from None


def _says_generated(text: str) -> bool:
    """Only the comments before any code count, so a generator's own source is not marked."""
    found = _HEADER.match(text, 0, _HEADER_CHARS)
    header = found[0] if found else ""
    return bool(
        _SAYS_GENERATED.search(header) or ("generated" in header.lower() and _SAYS_HANDS_OFF.search(header))
    )


def _is_minified(path: str, text: str) -> bool:
    """Most of its text is in long lines of dense code. A long string or table of data is not that."""
    if not path.endswith(_SCRIPT_SUFFIXES):
        return False
    if path.rpartition(".")[0].endswith(".min"):
        return True
    long = "".join(line for line in text.split("\n") if len(line) > _LONG_LINE and not line.startswith("//"))
    punctuation = long.count("(") + long.count(";")
    return len(long) > len(text) / 2 and punctuation > len(long) / 100 and long.count(" ") < len(long) / 10
