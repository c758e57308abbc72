"""A rule's patterns as SPARQL conditions on a variable that holds a name.

The regexes keep to what XPath, Rust, Python and PCRE all read alike.
"""

import re
from collections.abc import Callable, Iterable, Sequence

from kg.graph.terms import text as literal
from kg.model.patterns import BOUNDARIES, Pattern, Patterns, spellings_of
from kg.rules.parts import Listed, Siblings

TRUE, FALSE = "true", "false"
_BOUNDARY = "[/.:@]|%40"
_GLOBS_IN_A_REGEX = 12  # a regex over a store's limit of size would silently match nothing


def any_of(conditions: Iterable[str]) -> str:
    return _joined(" || ", conditions, neutral=FALSE, decisive=TRUE)


def all_of(conditions: Iterable[str]) -> str:
    return _joined(" && ", conditions, neutral=TRUE, decisive=FALSE)


def _joined(operator: str, conditions: Iterable[str], neutral: str, decisive: str) -> str:
    rest = [condition for condition in dict.fromkeys(conditions) if condition != neutral]
    if decisive in rest or not rest:
        return decisive if rest else neutral
    return rest[0] if len(rest) == 1 else f"({operator.join(rest)})"


def negated(condition: str) -> str:
    return {TRUE: FALSE, FALSE: TRUE}.get(condition) or f"!({condition})"


def _either(test: str, if_so: str, if_not: str) -> str:
    return if_so if if_so == if_not else any_of([all_of([test, if_so]), all_of([negated(test), if_not])])


def _plain(text: str) -> str:
    return re.sub(r"[\\|.?*+(){}\[\]^$]", r"\\\g<0>", text).replace("@", "(@|%40)")


def _regex(name: str, regex: str) -> str:
    return f"REGEX({name}, {literal(regex)})"


def _glob_regex(glob: str, *, shortest: bool = False) -> str:
    """For a name in which each level ends in `/`."""
    levels = re.sub(r"\*{2,}", "**", glob).split("/")
    stars = {"**": ".*?" if shortest else ".*", "*": "[^/]*"}
    any_levels = "(.*?/)??" if shortest else "(.*/)?"

    def regex_of(level: str) -> str:
        return "".join(stars.get(piece) or _plain(piece) for piece in re.split(r"(\*+)", level))

    return "".join(any_levels if level == "**" else f"{regex_of(level)}/" for level in levels)


def _globs(name: str, globs: Sequence[str]) -> str:
    levels = f'REPLACE(CONCAT({name}, "/"), "::|//$", "/")'
    return any_of(
        _regex(levels, f"^({'|'.join(map(_glob_regex, globs[start : start + _GLOBS_IN_A_REGEX]))})")
        for start in range(0, len(globs), _GLOBS_IN_A_REGEX)
    )


def _whole_parts(name: str, text: str) -> str:
    def holds(part: str) -> str:
        start = "" if part[0] in BOUNDARIES else f"(^|{_BOUNDARY})"
        end = "" if part[-1] in BOUNDARIES else f"($|{_BOUNDARY})"
        return _regex(f"LCASE({name})", start + _plain(part) + end)

    wanted, dotted, by_ecosystem = spellings_of(text)
    as_written = ["^pkg:", "::", _plain(wanted), *([] if "/" in wanted else ["/"])]
    condition = _either(_regex(f"LCASE({name})", "|".join(as_written)), holds(wanted), holds(dotted))
    for ecosystem, part in by_ecosystem.items():
        if part != wanted:
            condition = _either(f"STRSTARTS({name}, {literal(f'{ecosystem}/')})", holds(part), condition)
    return condition


def names_module(name: str, modules: Sequence[str]) -> str:
    """Whether a name is one of these standard modules, lies within one, or is none at all."""
    named = _regex(f"LCASE({name})", f"^({'|'.join(map(_plain, modules))})($|[./])")
    return any_of([negated(_regex(name, "^std:[^:]")), named])


class Conditions:
    """Writes patterns and parts as SPARQL expressions.

    `top_files` gives the scanned files at the root, whose names look like outside ones.
    """

    def __init__(self, top_files: Callable[[], Sequence[str]]) -> None:
        self._top_files = top_files

    def pattern(self, name: str, pattern: Pattern) -> str:
        if pattern.members is not None:
            return any_of(self.covers(name, patterns) for patterns in pattern.members)
        if pattern.glob:
            return _globs(name, [pattern.glob])
        if not pattern.path:
            return _whole_parts(name, pattern.name) if pattern.name else TRUE
        below = r"\." if "::" in pattern.path else "/|::"
        inside = _regex(name, f"^{_plain(pattern.path)}($|{below})")
        if not pattern.name:
            return inside
        outside = [_regex(name, "^pkg:" if "/" in pattern.name else "^(pkg:|([^/:]|:[^/:])*$)")]
        namesake = Pattern(pattern.name, lambda text: False)
        outside += [f"{name} != {literal(path)}" for path in self._top_files() if namesake.covers(path)]
        return any_of([inside, all_of([*outside, _whole_parts(name, pattern.name)])])

    def _any(self, name: str, patterns: Sequence[Pattern]) -> str:
        others = (self.pattern(name, pattern) for pattern in patterns if not pattern.glob)
        return any_of([*others, _globs(name, [pattern.glob for pattern in patterns if pattern.glob])])

    def covers(self, name: str, patterns: Patterns) -> str:
        included = self._any(name, patterns.included) if patterns.included else TRUE
        return all_of([included, negated(self._any(name, patterns.excluded))])

    def part(self, name: str, parts: Listed | Siblings, *, numbered: bool) -> str:
        """An expression for a name's part: its number from 1, or 0; or else its label, or ""."""
        if isinstance(parts, Siblings):
            return self._sibling(name, parts)
        choices: list[tuple[int, str, str]] = []
        for number, (label, part) in enumerate(parts.patterns.items(), 1):
            value = str(number) if numbered else literal(label)
            if not part.included:
                choices.append((0, self.covers(name, part), value))
            for index, pattern in enumerate(part.included):
                # A part's first pattern to cover a name is the one whose length counts.
                shorter = [other for other in part.included[:index] if len(other.text) < len(pattern.text)]
                unless = negated(self._any(name, [*shorter, *part.excluded]))
                choices.append((len(pattern.text), all_of([self.pattern(name, pattern), unless]), value))
        choices.sort(key=lambda choice: -choice[0])
        tests = "".join(f"IF({condition}, {value},\n  " for _, condition, value in choices)
        return tests + ("0" if numbered else '""') + ")" * len(choices)

    def _sibling(self, name: str, parts: Siblings) -> str:
        last_level = "[^/]+$" if parts.folders_only else r"(^|/)__init__\.py$"
        path = f'REPLACE(STRBEFORE(CONCAT({name}, "::"), "::"), {literal(last_level)}, "")'
        levels, match = (
            f'REPLACE(CONCAT({path}, "/"), "//$", "/")',
            f"^({_glob_regex(parts.glob, shortest=True)})",
        )
        is_local = [f'!STRSTARTS({name}, "pkg:")', f'{levels} != "/"']
        is_member = all_of([*is_local, _regex(levels, match), self.covers(name, parts.kept)])
        return f'IF({is_member}, REPLACE({levels}, {literal(f"{match}.*$")}, "$1"), "")'
