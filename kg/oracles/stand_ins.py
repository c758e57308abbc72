"""What a JavaScript test file may have replaced with a mock or a fake, as far as its text tells."""

import re
from collections.abc import Iterable
from functools import cache
from urllib.parse import unquote

from kg.model import names
from kg.model.test_names import is_script
from kg.oracles.code import Code, Site
from kg.oracles.runners import is_test_file

_CAN_MOCK = re.compile(r"\b(vi|jest|mock|sinon)\s*\.\s*\w+\s*[(<]")
_MODULE = re.compile(
    r"""\.\s*(?:mock|doMock|setMock|unstable_mockModule|module)\s*(?:<[^(]*>)?\(\s*(?:import\()?\s*"""
    r"""(?:["'`](?:node:)?([^"'`]*))?"""
)
_QUOTE = "[\"'`]"
_NAME = r"(?<![\w$])([\w$]+)"
_REPLACED = (
    rf"\b(?:spyOn|method|getter|stub\w*|replace\w*|defineProperty)\((?:[^,]*,)??\s*{_QUOTE}{_NAME}{_QUOTE}",
    rf"{_NAME}{_QUOTE}?:\s*+(?!{_QUOTE}|[\d\[{{]|(?:true|false|null|string|number)\b)",  # { save: fake }
    rf"(?:\.|\[{_QUOTE}){_NAME}(?:{_QUOTE}\])?\s*=(?![=>])",  # store.save = fake
    rf"{_NAME}\s*=\s*(?:(?:async|function|vi|jest|mock|sinon)\b|\(|\w+\s*=>)",  # const save = vi.fn()
    rf"{_NAME}\([^()]*\)\s*(?::[^;(){{}}]*)?\{{",  # save() {
)


def short_name(callee: str) -> str:
    return re.split(r"[.:/]", callee)[-1]


class StandIns:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._in_file = cache(self._find_in_file)
        self._in_files = cache(self._find_in_files)

    def may_take(self, site: Site, loaded: frozenset[str]) -> bool:
        """Whether something else may have taken a call, in a test that loaded these files."""
        replaced, modules = self._in_files(loaded)
        if names.is_package(site.object):
            return unquote(site.object.partition("/")[2]) in modules
        if site.predicate == "uses":
            parts = site.object.removeprefix("node:").split(".")
            return parts[0] in modules or not replaced.isdisjoint(parts[1:] or parts)
        path, symbol = names.file_of(site.object), self._code.symbol(site.object)
        # An alias or an index file can lead from a mocked module to any other.
        if short_name(site.object) in replaced or (modules and path != names.file_of(site.subject)):
            return True
        return bool(symbol and re.match(r"\s*(export\s+)?(let|var)\b", self._code[path].line(symbol.line)))

    def _find_in_files(self, loaded: Iterable[str]) -> tuple[set[str], set[str]]:
        found = [self._in_file(path) for path in loaded if is_script(path) and path in self._code.hashes]
        return set().union(*(each[0] for each in found)), set().union(*(each[1] for each in found))

    def _find_in_file(self, path: str) -> tuple[set[str], set[str]]:
        """The names that a test file, or a helper of its, gives a value; and the modules that it mocks."""
        text = "\n".join(self._code[path].source)
        if not (is_test_file(path) or _CAN_MOCK.search(text)):
            return set(), set()
        replaced = {name for pattern in _REPLACED for name in re.findall(pattern, text)}
        return replaced, set(_MODULE.findall(text))
