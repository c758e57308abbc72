"""C and C++."""

import re
from collections.abc import Sequence

from kg.scan.languages.c import includes
from kg.scan.languages.c.code import CodeWalker, without_macros
from kg.scan.languages.c.linkage import Linkage
from kg.scan.languages.c.preprocessor import read_directives
from kg.scan.languages.scoped.linker import link_chains
from kg.scan.languages.scoped.records import Reference
from kg.scan.languages.scoped.walker import parse_as
from kg.scan.project import Project
from kg.scan.reader import Edges, Parsed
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
    code = CodeWalker(path, syntax).read()
    outline = {**code.outline, "includes": [spelling for spelling, _ in directives.includes]}
    # Macros that no parser sees through are everyday C, and cost no include. Only a broken file is named.
    problem = "" if directives.balanced else code.problem
    return code._replace(outline=outline, references=(directives.includes, code.references), problem=problem)


def link(path: str, references: tuple[includes.Directives, Sequence[Reference]], project: Project) -> Edges:
    directives, chains = references
    yield from includes.link(path, directives, project)
    yield from link_chains(path, chains, project, Linkage())
