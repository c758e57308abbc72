"""Shell scripts, and the shell inside other operations files: the local files that commands name."""

import re
from itertools import pairwise

from tree_sitter import Node

from kg.model import limits
from kg.scan.operations.mentions import UNKNOWN, Anchor, Mentions, joined, link
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax, line_of, text_of

__all__ = ["MAKEFILES", "grammar", "link", "parse", "read_script"]

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")

_BASH = Grammar("tree_sitter_bash")
_THIS_SCRIPT = f"{Anchor.HERE}/{UNKNOWN}"
# Their arguments are words for people, or paths on another machine.
_NAMES_NO_FILE = frozenset({"echo", "printf", "ssh", "die", "log", "warn", "error", "info", "fail"})
_OWN_FOLDER = frozenset({"subshell", "command_substitution", "function_definition"})


def grammar(path: str) -> Grammar:
    return _BASH


def parse(path: str, text: str) -> Parsed:
    found = Mentions()
    syntax = Syntax(_BASH, text)
    own = {"0": _THIS_SCRIPT, "BASH_SOURCE": _THIS_SCRIPT}
    _Script(found, Anchor.WORKING, 1, own).visit(syntax.root)
    return found.parsed()  # the grammar rejects some valid scripts, so its errors prove nothing


def read_script(found: Mentions, script: str, folder: str, first_line: int) -> None:
    """Add what an embedded script names, when it runs in the anchored `folder`."""
    roots = {"GITHUB_WORKSPACE": Anchor.ROOT, "CI_PROJECT_DIR": Anchor.ROOT}
    _Script(found, folder, first_line, roots).visit(Syntax(_BASH, script).root)


def _parent(path: str) -> str:
    if path.endswith(_THIS_SCRIPT):
        return Anchor.HERE
    return f"{path}/.." if path.startswith(Anchor.ALL) else UNKNOWN


class _Script:
    """Follows `cd` and plain assignments from top to bottom. Nothing is run."""

    def __init__(self, found: Mentions, folder: str, first_line: int, variables: dict[str, str]) -> None:
        self._found = found
        self._folder = folder
        self._first_line = first_line
        self._variables = variables
        self._pushed: list[str] = []

    def visit(self, root: Node) -> None:
        pending: list[Node | str] = [root]
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                self._folder = node
                continue
            if node.type in _OWN_FOLDER:
                pending.append(self._folder)
            self._read(node)
            pending.extend(reversed(node.named_children))

    def _read(self, node: Node) -> None:
        if node.type == "command":
            self._command(node)
        elif node.type == "variable_assignment":
            name = text_of(node.child_by_field_name("name"))
            self._variables[name] = self._value(node.child_by_field_name("value"))
        elif node.type == "for_statement":
            self._variables[text_of(node.child_by_field_name("variable"))] = UNKNOWN
            for word in node.children_by_field_name("value"):
                self._maybe_path(self._value(word), word)
        elif node.type == "file_redirect":
            self._maybe_path(self._value(node.child_by_field_name("destination")), node)

    def _words(self, command: Node) -> list[tuple[str, Node]]:
        nodes = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
        return [(self._value(node), node) for node in nodes]

    def _command(self, node: Node) -> None:
        words = self._words(node)
        program = words[0][0] if words else "echo"
        operands = [word for word, _ in words[1:] if not word.startswith("-")]
        if program in ("cd", "pushd"):
            if program == "pushd":
                self._pushed.append(self._folder)
            self._folder = self._from_here(operands[0]) if operands else UNKNOWN
        elif program == "popd":
            self._folder = self._pushed.pop() if self._pushed else UNKNOWN
        elif program in (".", "source") and operands:
            if not operands[0].startswith(("/", "~")):
                self._found.path(self._from_here(operands[0]), self._line(node))
        elif program in ("make", "gmake"):
            self._make([word for word, _ in words], node)
        elif program not in _NAMES_NO_FILE:
            # A bare program name is looked for on PATH, not here.
            for word, place in words if "/" in program else words[1:]:
                self._maybe_path(word.partition("=")[2] if word.startswith("-") else word, place)

    def _make(self, words: list[str], node: Node) -> None:
        options = dict(pairwise(words))
        folder = self._from_here(options.get("-C", "."))
        makefile = joined(folder, options.get("-f", "."))
        self._found.path(makefile, self._line(node), certain=False, inside=MAKEFILES)

    def _maybe_path(self, word: str, node: Node) -> None:
        # `test` or `build` is more likely a subcommand than the file of that name.
        if "/" in word or "." in word or word.endswith("file"):
            self._found.path(self._from_here(word.partition("::")[0]), self._line(node), certain=False)

    def _from_here(self, path: str) -> str:
        whole = joined(self._folder, path)
        return whole if len(whole) <= limits.NAME_CHARS else UNKNOWN

    def _line(self, node: Node) -> int:
        return self._first_line + line_of(node) - 1

    def _value(self, node: Node | None, depth: int = 0) -> str:
        if node is None:
            return ""
        if node.end_byte - node.start_byte > limits.NAME_CHARS or depth > 16:
            return UNKNOWN
        if node.type in ("word", "string_content", "number"):
            return re.sub(r"\\(.)", r"\1", text_of(node))
        if node.type == "raw_string":
            return text_of(node)[1:-1]
        if node.type in ("string", "concatenation", "command_name"):
            whole = "".join(self._value(child, depth + 1) for child in node.named_children)
            return whole if len(whole) <= limits.NAME_CHARS else UNKNOWN
        if node.type in ("simple_expansion", "expansion"):
            return self._variable(text_of(node))
        return self._output(node, depth + 1) if node.type == "command_substitution" else UNKNOWN

    def _variable(self, text: str) -> str:
        found = re.fullmatch(r"\s*\$\{?(\w+)(?:\[0\])?(%/\*|:?-\$0|:?[-=][\w./-]*)?\}?", text)
        if not found:
            return UNKNOWN
        value, operator = self._variables.get(found[1]), found[2] or ""
        if operator == "%/*":
            return _parent(value or UNKNOWN)
        return value if value is not None else operator.lstrip(":")[1:].replace("$0", "") or UNKNOWN

    def _output(self, substitution: Node, depth: int) -> str:
        """What the usual ways of finding a script's own folder print."""
        folder, output = self._folder, UNKNOWN
        pending = list(reversed(substitution.named_children))
        while pending:
            node = pending.pop()
            if node.type in ("list", "redirected_statement"):
                pending.extend(reversed(node.named_children))
            elif node.type == "command":
                program = text_of(node.child_by_field_name("name"))
                words = [self._value(word, depth) for word in node.children_by_field_name("argument")]
                last = words[-1] if words else UNKNOWN
                if program == "cd":
                    folder = joined(folder, last)
                else:
                    outputs = {"pwd": folder, "dirname": _parent(last), "realpath": last, "readlink": last}
                    is_root = program == "git" and last == "--show-toplevel"
                    output = Anchor.ROOT if is_root else outputs.get(program, UNKNOWN)
        return output
