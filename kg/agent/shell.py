"""A shell line as its simple commands: where each ran, whether it did, and its own status where that is sure.

A host tells one status, the whole line's. It is a command's own only if nothing else can account for it.
"""

import os
import re
from collections.abc import Iterator
from fnmatch import filter as matching
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from kg.model import limits
from kg.scan.syntax import Grammar, Syntax, text_of

UNKNOWN = "\0"  # in a word or a folder: something that only the shell knew

_BASH = Grammar("tree_sitter_bash")
_SHELLS = ("bash", "sh", "zsh", "dash")
_NEVER_FAIL = frozenset({"echo", "printf", "true", ":", "set", "pwd", "date"})
_PASS_ON = frozenset({"tail", "tee", "cat"})
# After one of these, neither the order of the line nor the meaning of its words can be relied on.
_REWIRE = frozenset({"exit", "return", "exec", "trap", "eval", "alias", "kill", "logout", "coproc", "shopt"})
# As the name of a command, one of these shows that the grammar has lost its way, as it does in `! if ...`.
_RESERVED = ("if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done", "case", "{", "}", "!")
_SEQUENCES = ("program", "subshell", "compound_statement")
_ASSIGNMENTS = ("variable_assignment", "variable_assignments", "declaration_command", "unset_command")
_STATEMENTS = ("command", "pipeline", "list", "redirected_statement")
_HERE = ("heredoc_redirect", "herestring_redirect")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_BY_SIGNAL = 128  # which can end any part of a line
_DEEPEST = 60
_MOST_MATCHES = 200


class Command(NamedTuple):
    argv: tuple[str, ...]
    folder: str
    inputs: tuple[str, ...] = ()  # redirected in
    outputs: tuple[str, ...] = ()
    ran: bool = False
    exit_code: int | None = None
    stdin: str = ""  # a here-document or here-string, as typed


class _Standing(NamedTuple):
    certain: bool = False  # it runs whatever came before
    vouched: bool = False  # if the line succeeded, so did this
    suspect: bool = False  # if the line failed, this may be why


def commands_of(line: str, folder: str, exit_code: int | None, *, moved: bool = False) -> list[Command]:
    """A line's simple commands, each with its own status where the line's tells it.

    `moved` says that `folder` may be where the line ended, rather than where it began.
    """
    if len(line) > limits.SHELL_LINE_CHARS:
        return []
    # Only after a line that succeeded has the host's folder followed it.
    walk = _Walk(os.path.normpath(folder), moved and not exit_code)
    walk.script(line, _Standing(True, True, True), 0)
    commands = walk.commands
    if exit_code is None or not 0 <= exit_code < _BY_SIGNAL or not walk.reliable:
        return commands
    sole_suspect = walk.suspects if len(walk.suspects) == 1 else []
    for index in walk.vouched if exit_code == 0 else sole_suspect:
        if index is not None and UNKNOWN not in "".join((*commands[index].argv, commands[index].folder)):
            commands[index] = commands[index]._replace(ran=True, exit_code=exit_code)
    return commands


class _Walk:
    def __init__(self, folder: str, moved: bool) -> None:
        self.commands: list[Command] = []
        self.vouched: list[int | None] = []
        self.suspects: list[int | None] = []  # None for a part that is no simple command
        self.reliable = True
        self._folder, self._moved = folder, moved
        self._options: set[str] = set()
        self._fallible = 0  # how many parts so far could have failed

    def script(self, source: str, standing: _Standing, depth: int) -> None:
        root = Syntax(_BASH, source).root
        if root.has_error:
            self.reliable = False
            standing = _Standing()
        self._visit(root, standing, depth)

    def _may_fail(self, standing: _Standing, index: int | None = None) -> None:
        self._fallible += 1
        if standing.suspect:
            self.suspects.append(index)

    def _visit(self, node: Node, standing: _Standing, depth: int) -> None:
        standing = standing if self.reliable else _Standing()
        if depth > _DEEPEST:
            self.reliable = False
        elif node.type == "command":
            self._command(node, standing, depth)
        elif node.type in _SEQUENCES:
            self._sequence(node, standing, depth + 1)
        elif node.type == "list" and node.named_child_count > 1:
            self._list(node, standing, depth + 1)
        elif node.type == "pipeline":
            self._pipeline(node, standing, depth + 1)
        elif node.type == "redirected_statement":
            self._redirected(node, standing, depth + 1)
        elif node.type == "function_definition":
            self.reliable = False
        elif node.type in _ASSIGNMENTS:
            if re.search(r"\$\(|`|:\?", text_of(node)):
                self._may_fail(standing)
        elif node.type != "comment":  # a condition, a loop or a negation
            self._may_fail(standing)
            folder = self._folder
            for child in node.named_children:
                self._visit(child, _Standing(), depth + 1)
            self._folder = folder if folder == self._folder else UNKNOWN

    def _sequence(self, node: Node, standing: _Standing, depth: int) -> None:
        folder, options = self._folder, set(self._options)
        parts = [child for child in node.children if child.type != "comment"]
        last = next((part for part in reversed(parts) if part.is_named), None)
        for part, following in pairwise([*parts, node]):
            if not part.is_named:
                continue
            fallible, stops_early = self._fallible, "errexit" in self._options
            if following.type == "&":
                here = self._folder
                self._visit(part, _Standing(), depth)
                self._folder = here
            elif part == last:
                self._visit(part, standing, depth)
            else:
                # `set -e` is ignored in many places; only a plain top-level command surely ends the line.
                is_guarded = stops_early and depth == 1 and part.type == "command"
                earlier = (standing.vouched and is_guarded, standing.suspect and stops_early)
                self._visit(part, _Standing(standing.certain, *earlier), depth)
                if not stops_early and "errexit" in self._options and self._fallible > fallible:
                    self._may_fail(standing)  # `set -e && make` can end the line itself
                if (stops_early or "errexit" in self._options) and self._fallible > fallible:
                    standing = standing._replace(certain=False)
        if node.type != "compound_statement":
            self._folder, self._options = folder, options

    def _list(self, node: Node, standing: _Standing, depth: int) -> None:
        left, *_, right = (child for child in node.named_children if child.type != "comment")
        fallible = self._fallible
        if any(child.type == "&&" for child in node.children):
            self._visit(left, standing, depth)
            certain = standing.certain and self._fallible == fallible
            self._visit(right, standing._replace(certain=certain), depth)
            if not (certain or standing.vouched) and "cd" in text_of(right).split():
                self._folder = UNKNOWN
            return
        self._visit(left, _Standing(standing.certain), depth)
        folder = self._folder
        self._visit(right, _Standing(), depth)
        self._folder = folder if folder == self._folder else UNKNOWN
        self._may_fail(standing)

    def _pipeline(self, node: Node, standing: _Standing, depth: int) -> None:
        parts = [child for child in node.named_children if child.type != "comment"]
        # The grammar reads `a && b > x | c` as `(a && b) > x | c`, and `! a | b` as `(! a) | b`.
        inner = [_without_redirects(part).type for part in parts]
        if "list" in inner or "negated_command" in inner:
            self._may_fail(standing)
            for index, part in enumerate(parts):
                self._visit(part, _Standing(standing.certain and not index), depth)
            return
        folder, options = self._folder, self._options
        for index, part in enumerate(parts):
            counts = index == len(parts) - 1 or "pipefail" in options
            passes_on = index > 0 and text_of(part).partition(" ")[0] in _PASS_ON and "pipefail" in options
            here = standing if counts and not passes_on else _Standing(standing.certain)
            self._options = set(options)
            self._visit(part, here, depth)
            self._folder = folder
        self._options = options
        self._fallible += "pipefail" in options  # even `echo` can meet a closed pipe

    def _redirected(self, node: Node, standing: _Standing, depth: int) -> None:
        body, first = node.child_by_field_name("body"), len(self.commands)
        if body:
            self._visit(body, standing, depth)
        redirects = [child for child in node.named_children if child != body]
        self._redirect(redirects, first, standing)
        for hung in (child for redirect in redirects for child in redirect.named_children):
            if hung.type in _STATEMENTS:  # what follows `<<EOF` on its line
                self._visit(hung, _Standing(), depth)

    def _redirect(self, redirects: list[Node], first: int, standing: _Standing) -> None:
        """Give the redirections to the last command since `first`."""
        for redirect in redirects:
            targets = redirect.children_by_field_name("destination")
            kinds = {child.type for child in redirect.children}
            if len(targets) > 1 or kinds & {"pipeline", "&&", "||", "word"} - {t.type for t in targets}:
                self.reliable = False  # the grammar hangs the rest of the line on the redirection
            if redirect.type in _HERE and len(self.commands) > first:
                self.commands[-1] = self.commands[-1]._replace(stdin=_here_text(redirect))
            if not targets or (kinds & {">&", "<&"} and targets[0].type == "number"):
                continue
            path, is_input = os.path.join(self._folder, _value(targets[0])), "<" in kinds
            if not (os.path.isfile(path) if is_input else _can_write(path)):
                self._may_fail(standing)
                self.commands[first:] = [command._replace(ran=False) for command in self.commands[first:]]
            if len(self.commands) > first:
                last = self.commands[-1]
                if is_input:
                    self.commands[-1] = last._replace(inputs=(*last.inputs, path))
                else:
                    self.commands[-1] = last._replace(outputs=(*last.outputs, path))

    def _command(self, node: Node, standing: _Standing, depth: int) -> None:
        words = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        argv = tuple(value for word in words for value in self._expanded(word)) or (UNKNOWN,)
        program, index = argv[0], len(self.commands)
        if program in _RESERVED or "{" in map(text_of, words):
            self.reliable = False
            return
        if (
            os.path.basename(program) in _SHELLS
            and len(argv) == 3
            and argv[1] in ("-c", "-lc")
            and UNKNOWN not in argv[2]
        ):
            options, self._options = self._options, set()
            self.script(argv[2], standing, depth + 1)
            self._options = options
            return
        self.commands.append(Command(argv, self._folder, ran=standing.certain))
        if standing.vouched:
            self.vouched.append(index)
        if program in _REWIRE or (program in ("command", "builtin") and _REWIRE.intersection(argv)):
            self.reliable = False
        if program == "set" and not standing.certain:  # the shell's options are now anyone's guess
            self.reliable = False
        if not self._is_safe_builtin(argv):
            self._may_fail(standing, index)
        self._redirect(node.children_by_field_name("redirect"), index, standing)

    def _is_safe_builtin(self, argv: tuple[str, ...]) -> bool:
        """Follow what a builtin does to the shell, and say whether it cannot have failed."""
        if argv[0] in ("cd", "pushd", "popd"):
            self._folder = self._after_cd(argv[1]) if len(argv) == 2 and argv[0] != "popd" else UNKNOWN
            return self._folder != UNKNOWN
        if argv[0] in ("source", ".") and len(argv) == 2:
            return argv[1].endswith("/activate") and os.path.isfile(os.path.join(self._folder, argv[1]))
        if argv[0] == "set":
            self._set(argv[1:])
        return argv[0] in _NEVER_FAIL

    def _set(self, words: tuple[str, ...]) -> None:
        for word, following in pairwise([*words, ""]):
            if word[:1] in ("-", "+"):
                named = {"errexit" if "e" in word else "", following if word.endswith("o") else ""}
                self._options = self._options | named if word[0] == "-" else self._options - named
                self.reliable &= "n" not in word and "noexec" not in named

    def _after_cd(self, target: str) -> str:
        moved, self._moved = self._moved, False
        if moved:  # what came before ran in a folder that the host does not tell
            self.commands[:-1] = [command._replace(folder=UNKNOWN) for command in self.commands[:-1]]
        path = os.path.normpath(os.path.join(self._folder, target))
        if moved and not os.path.isabs(target):
            if self._folder.endswith(os.sep + os.path.normpath(target)):
                return UNKNOWN if os.path.isdir(path) else self._folder
            if ".." in target.split("/"):
                return UNKNOWN
        return path if os.path.isabs(path) and os.path.isdir(path) else UNKNOWN

    def _expanded(self, word: Node) -> Iterator[str]:
        value, typed = _value(word), text_of(word)
        if value != typed or not re.search(r"[*?{]", value):
            yield value
            return
        parent, pattern = os.path.split(value)
        try:
            found = matching(os.listdir(os.path.join(self._folder, parent)), pattern)
        except (OSError, ValueError, re.error):
            found = []
        found = sorted(name for name in found if pattern[0] == "." or name[0] != ".")
        yield from [os.path.join(parent, name) for name in found[:_MOST_MATCHES]] or [UNKNOWN]


def _without_redirects(node: Node) -> Node:
    while node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
        node = body
    return node


def _can_write(path: str) -> bool:
    if UNKNOWN in path or os.path.isdir(path):
        return False
    return os.access(path if os.path.exists(path) else os.path.dirname(path), os.W_OK)


def _here_text(redirect: Node) -> str:
    if redirect.type == "herestring_redirect":
        return "".join(map(_value, redirect.named_children[-1:]))
    body = "".join(text_of(child) for child in redirect.children if child.type == "heredoc_body")
    return re.sub(r"(?m)^\t+", "", body) if any(child.type == "<<-" for child in redirect.children) else body


def _quoted_by_cat(string: Node) -> str:
    """The text of `"$(cat <<'EOF' ... EOF)"`, the usual way to pass many lines as one word."""
    found = re.fullmatch(r"""(?s)"\$\(\s*cat\s*<<\s*(['"])(\w+)\1\n(.*?)\n\2\s*\)\"""", text_of(string))
    return found[3] if found else UNKNOWN


def _value(node: Node) -> str:
    if node.type in ("word", "number"):
        typed = text_of(node)
        return UNKNOWN if typed.startswith("~") else re.sub(r"(?s)\\(.)", r"\1", typed)
    if node.type == "raw_string":
        return text_of(node)[1:-1]
    if node.type == "string":
        is_plain = all(child.type == "string_content" for child in node.named_children)
        return re.sub(r'\\([$`"\\])', r"\1", text_of(node)[1:-1]) if is_plain else _quoted_by_cat(node)
    if node.type == "ansi_c_string":
        return re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], UNKNOWN), text_of(node)[2:-1])
    if node.type in ("concatenation", "command_name"):
        return "".join(_value(child) for child in node.children)
    return UNKNOWN
