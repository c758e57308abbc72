"""The components and names that the template of a Vue, Svelte or Astro file uses.

Only names that the file's script binds count, so a template needs no parser of its own.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from kg.scan.comments import blanked
from kg.scan.languages.javascript import source

_TAG = re.compile(r"<([A-Z][\w.]*|[a-z]\w*(?:-\w+)+)(?=[\s/>])")
_VUE_EXPRESSION = re.compile(
    r"""\{\{([^{}]*+(?:\{[^{}]*+\}[^{}]*+)*+)\}\}|\s(?:[:@#]|v-)[^\s=<>"']*+\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')"""
    r"|\s(?:v-bind)?:(\w++)(?=\s[^=]|/?>)"  # `:total` is short for `:total="total"`
)
# What Vue does not compile: an element with `v-pre`, and a custom block such as `<docs>`.
_VUE_TEXT = re.compile(
    r"(?s)<([\w-]++)[^<>]*?\sv-pre(?![\w-])[^<>]*+(?:(?<=/)>|.*?(?:</\1\s*>|\Z))"
    r"|(?m:^)<(docs|i18n|route)[\s>].*?(?:</\2>|\Z)"
)
_SVELTE_DIRECTIVE = re.compile(r"\s(?:use|transition|in|out|animate):([\w.]+)")
_NOT_CODE = re.compile(r"""'[^'\n]*+'|"[^"\n]*+"|/\*(?s:.*?)(?:\*/|\Z)""")
# A brace alone in a string, as in `{"{"}`, which is how a template shows one.
_QUOTED_BRACE = re.compile(r"""\{\s*+(["'`])[{}]++\1\s*+\}""")
# A name that is neither a member nor a key, with its members and any bracket that calls it.
_NAME = re.compile(
    r"(?<![\w$#@/<-])(?<![^.]\.)([A-Za-z_$][\w$]*+(?:\??\.[A-Za-z_$][\w$]*+)*+)(?!:|=[\"'{])(\()?"
)
_LOCALS = re.compile(
    r"""v-for=["']([^"'\n]{1,200}?)\s(?:in|of)\s|\s(?:v-slot|\#)[^\s=<>]*+="([^"]*+)"|\{[#:]each\s[^{}\n]{1,200}?\sas\s([^(\n]{1,200}?)[(}]"""
    r"|\{[#:](?:await\s[^{}\n]{1,200}?\s)?(?:then|catch)\s(\w+)|\{#snippet\s\w+\(([^()]*+)|\{@const\s(\w+)|\(([\w\s,]*+)\)\s*=>|\b(\w++)\s*=>"
)
_GLOBAL_COMPONENT = re.compile(r"""(?m)^\s*['"]?(\w+)['"]?: typeof import\(['"](\.[^'"]+\.vue)['"]\)""")


class Tag(NamedTuple):
    name: str
    line: int


class Name(NamedTuple):
    members: list[str]
    is_called: bool
    line: int


class Template(NamedTuple):
    tags: list[Tag]
    names: list[Name]


def component_key(name: str) -> str:
    """Declared by each file that registers a component of this name for all templates."""
    return f"js-component:{name}"


def global_components(text: str) -> dict[str, str]:
    """The components that a build imports by itself, as its generated declarations list them."""
    return dict(_GLOBAL_COMPONENT.findall(text)) if "GlobalComponents" in text else {}


def read(path: str, text: str) -> Template:
    if not source.is_component(path):
        return Template([], [])
    markup, is_vue = source.markup(path, text), path.lower().endswith(".vue")
    markup = (_VUE_TEXT if is_vue else _QUOTED_BRACE).sub(lambda found: blanked(found[0]), markup)
    line_starts = [0, *(found.end() for found in re.finditer("\n", markup))]
    local = {name for groups in _LOCALS.findall(markup) for name in re.findall(r"[\w$]+", " ".join(groups))}
    tags = [
        Tag(
            "".join(word[:1].upper() + word[1:] for word in found[1].split("-")),
            bisect_right(line_starts, found.start()),
        )
        for found in _TAG.finditer(markup)
        if is_vue or "-" not in found[1]
    ]
    names = [Name(tag.name.split("."), True, tag.line) for tag in tags]
    for start, end in _vue_expressions(markup) if is_vue else _braced_expressions(markup):
        for found in _NAME.finditer(
            _NOT_CODE.sub(lambda string: blanked(string[0]).ljust(len(string[0])), markup[start:end])
        ):
            members = found[1].replace("?", "").split(".")
            if members[0] not in local:
                names.append(Name(members, bool(found[2]), bisect_right(line_starts, start + found.start())))
    return Template(tags if is_vue else [], names)


def _vue_expressions(markup: str) -> Iterator[tuple[int, int]]:
    return (found.span(found.lastindex or 0) for found in _VUE_EXPRESSION.finditer(markup))


def _braced_expressions(markup: str) -> Iterator[tuple[int, int]]:
    yield from (found.span(1) for found in _SVELTE_DIRECTIVE.finditer(markup))
    depth = start = 0
    for brace in re.finditer("[{}]", markup):
        if brace[0] == "{":
            start, depth = start if depth else brace.end(), depth + 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, brace.start()
