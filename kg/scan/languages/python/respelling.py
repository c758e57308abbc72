"""Valid Python that the grammar cannot take, in a spelling that it can."""

import re

_COMMENT_RUN = re.compile(rb"^[ \t]*+#.*+(?:\n\s*+#.*+){40}", re.MULTILINE)
_STRING = (
    rb'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:"""|\Z)|"(?:[^"\\\n]++|\\[\s\S])*+"?'
    rb"|'''(?:[^'\\]++|\\[\s\S]|'(?!''))*+(?:'''|\Z)|'(?:[^'\\\n]++|\\[\s\S])*+'?"
)
_STRING_OR_COMMENT = re.compile(_STRING + rb"|(?P<comment>#.*)")
_LAYOUT = re.compile(
    _STRING + rb"|\\\r?\n|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<gap>(?:(?:#.*+)?\n[ \t\r]*+)++)|#.*"
)
_LAZY_IMPORT = re.compile(rb"^([ \t]*+)lazy (import|from)\b", re.MULTILINE)
_TYPE_PARAMETERS = re.compile(rb"\b(?:def|class|type) \w+\[(?:[^][]|\[(?:[^][]|\[[^][]*+\])*+\])*+\]")


def without_comment_runs(source: bytes) -> bytes:
    """The source with its comments blanked, if many stand in a row: at each, the grammar reads the rest."""
    if not _COMMENT_RUN.search(source):
        return source
    return _STRING_OR_COMMENT.sub(
        lambda found: b" " * len(found[0]) if found["comment"] else found[0], source
    )


def in_older_words(source: bytes) -> bytes:
    """The source without what the grammar takes for errors. Lines and columns stay, offsets may not."""
    source = re.sub(rb"\r(?!\n)", b"\n", source)
    source = _LAZY_IMPORT.sub(rb"\1\2     ", source)
    source = _TYPE_PARAMETERS.sub(lambda found: found[0].replace(b"=", b"|"), source)
    return _with_continuations(source)


def _with_continuations(source: bytes) -> bytes:
    """With a backslash before each line in brackets that is indented less than its statement."""
    depth = indent = 0

    def respelled(token: re.Match[bytes]) -> bytes:
        nonlocal depth, indent
        if token["open"] or token["close"]:
            depth = max(0, depth + (1 if token["open"] else -1))
        elif token["gap"] and not depth:
            indent = len(token["gap"].rpartition(b"\n")[2])
        elif token["gap"]:
            *ended, last = token["gap"].split(b"\n")
            if any(len(line) - len(line.lstrip()) < indent for line in (*ended[1:], last)):
                return b" \\\n" * len(ended) + last
        return token[0]

    return _LAYOUT.sub(respelled, source)
