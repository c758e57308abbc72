"""C and C++."""

import re

from kg.scan.languages.c.code import CodeWalker, without_macros
from kg.scan.languages.c.linkage import Linkage
from kg.scan.languages.c.preprocessor import read_directives
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.linker import link_on
from kg.scan.languages.scoped.nodes import parse_as
from kg.scan.languages.scoped.records import INCLUDE, Step
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar

_C, _CPP = Grammar("tree_sitter_c"), Grammar("tree_sitter_cpp")
_LOOKS_LIKE_CPP = re.compile(
    r"^[ \t]*(class \w|namespace[ \n]|template ?<|using \w|public:)|\bstd::", re.MULTILINE
)


def grammar(path: str) -> Grammar:
    return _C if path.endswith(".c") else _CPP


def parse(path: str, text: str) -> Parsed:
    is_c_header = path.lower().endswith(".h") and not _LOOKS_LIKE_CPP.search(text)
    directives = read_directives(text)
    syntax = parse_as(_C if is_c_header else grammar(path), text, without_macros(directives.code))
    walker = CodeWalker(path, syntax)
    walker.outline["includes"] = [spelling for spelling, _ in directives.includes]
    for spelling, line in directives.includes:
        walker.refer([Step(spelling, INCLUDE, line=line)], Block(None))
    code = walker.read()
    # Macros that no parser sees through are everyday C, and cost no include. Only a broken file is named.
    return code._replace(problem="") if directives.balanced else code


link = link_on(Linkage())
