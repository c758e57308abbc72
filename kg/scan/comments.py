"""A scanned file's text with its comments blanked, so that lines keep their numbers."""

import re

from kg.scan import registry
from kg.scan.syntax import Syntax

_STRING = r""""(?:[^"\\\n]|\\.)*+"?|(?<!\w)'[^'\n]*+'?"""
_HASH = rf"{_STRING}|(?P<comment>(?<!\S)#.*)"
_SLASHES = rf"{_STRING}|(?P<comment>(?<!:)//.*|/\*(?s:.*?)(?:\*/|\Z))"
_MARKUP = r"(?P<comment><!--(?s:.*?)(?:-->|\Z))"
# For the readers that have no grammar. Those not listed take `#`.
_STYLES = {
    **dict.fromkeys(("npm", "tsconfig", "composer", "compile-commands", "go.mod", "gradle", "sbt"), _SLASHES),
    **dict.fromkeys(("maven", "msbuild"), _MARKUP),
}


def blanked(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def without_comments(path: str, reader: str, text: str) -> str:
    module = registry.load(reader)
    if hasattr(module, "without_comments"):
        return str(module.without_comments(path, text))
    if hasattr(module, "grammar"):
        return Syntax(module.grammar(path), text).without_comments()
    style = _STYLES.get(reader, _HASH)
    return re.sub(style, lambda found: blanked(found[0]) if found["comment"] else found[0], text)
