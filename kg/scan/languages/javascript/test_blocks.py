"""The `describe`, `it` and `test` blocks of Vitest, Jest, node:test and their like, as symbols."""

from typing import NamedTuple

from tree_sitter import Node

from kg.model.test_names import script_suite, script_test
from kg.scan.languages.inference.walk import Site, Walk
from kg.scan.languages.javascript.nodes import FUNCTIONS, arguments_of, callee_of, dotted
from kg.scan.syntax import line_of, text_of

_SUITES = {"describe", "suite", "fdescribe", "xdescribe"}
_TESTS = {"it", "test", "fit", "xit", "xtest"}
_MODIFIERS = {
    "only",
    "skip",
    "todo",
    "each",
    "for",
    "concurrent",
    "sequential",
    "serial",
    "parallel",
    "shuffle",
    "fails",
    "failing",
    "skipIf",
    "runIf",
}
_LONGEST_TITLE = 300


class _Block(NamedTuple):
    call: Node
    title: Node
    body: Node | None
    is_suite: bool
    is_subtest: bool  # `t.test(...)`, which is a test only inside another


class TestBlocks:
    def __init__(self) -> None:
        self._blocks: list[_Block] = []

    def consider(self, call: Node) -> None:
        arguments, callee = arguments_of(call), callee_of(call)
        if len(arguments) < 2 or call.type != "call_expression":
            return
        while callee is not None and callee.type == "call_expression":  # `it.each(rows)(title, ...)`
            callee = callee_of(callee)
        words = [word for word in (dotted(callee) if callee else ()) if word not in _MODIFIERS]
        is_subtest = len(words) == 2 and words[0] not in _TESTS and words[1] == "test"
        if not words or not (is_subtest or (_SUITES | _TESTS).issuperset(words)):
            return
        function = next((argument for argument in arguments[1:] if argument.type in FUNCTIONS), None)
        if function is not None or arguments[0].type in ("string", "template_string"):
            body = function and function.child_by_field_name("body")
            self._blocks.append(_Block(call, arguments[0], body, words[-1] in _SUITES, is_subtest))

    def define(self, walk: Walk) -> list[Site]:
        """Each block mentions the one around it, whose hooks and variables it relies on."""
        in_code, sites = walk.enclosing(), []
        around: list[tuple[int, list[str], str]] = []  # each open block's end, titles and name
        for block in sorted(self._blocks, key=lambda found: found.call.start_byte):
            while around and around[-1][0] <= block.call.start_byte:
                around.pop()
            if in_code.name_at(block.call) or (block.is_subtest and not around):
                continue
            _, outer_titles, outer = around[-1] if around else (0, [], "")
            titles = [*outer_titles, _title(block.title)]
            name = script_suite(titles) if block.is_suite else script_test(titles)
            walk.define(name, "function", block.call, block.title, block.body)
            around.append((block.call.end_byte, titles, name))
            if outer:
                sites.append(Site("mentions", name, walk.local(outer), "", line_of(block.call)))
        return sites


def _title(node: Node) -> str:
    text = text_of(node)
    if node.type in ("string", "template_string"):
        text = text[1:-1].replace(f"\\{text[0]}", text[0])
    return text[:_LONGEST_TITLE]
