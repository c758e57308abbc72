"""The layers or groups into which a rule divides the code."""

from collections.abc import Sequence
from functools import cache

from kg.model import names
from kg.model.globs import matches_levels, only_stars
from kg.model.patterns import Patterns
from kg.rules.rule import Rule

Part = str | Sequence[str]  # a pattern, or patterns that belong together


def texts_of(part: Part) -> list[str]:
    return [part] if isinstance(part, str) else list(part)


def label_of(part: Part) -> str:
    return " + ".join(texts_of(part))


class Listed:
    """Parts that the rule names one by one. Where several cover a name, the longest pattern has it."""

    def __init__(self, rule: Rule, parts: Sequence[Part]) -> None:
        self.patterns = {label_of(part): rule.patterns(texts_of(part)) for part in parts}
        self.part_of = cache(self._find)

    def _find(self, name: str) -> str | None:
        lengths = {
            label: len(part.included[index].text) if part.included else 0
            for label, part in self.patterns.items()
            if (index := part.index(name)) is not None
        }
        return max(lengths, key=lengths.__getitem__, default=None)


class Siblings:
    """A part for each file or folder that one glob matches from the root. `src/*/` takes folders alone."""

    def __init__(self, rule: Rule, part: Part) -> None:
        [glob] = [text for text in texts_of(part) if not text.startswith("!")]
        self.glob, self.folders_only = glob.removeprefix("./").strip("/"), glob.endswith("/")
        self.kept: Patterns = rule.patterns(text for text in texts_of(part) if text.startswith("!"))
        self.patterns = {glob: rule.patterns([f"./{self.glob}"])}
        self.part_of = cache(self._find)

    def _find(self, name: str) -> str | None:
        levels, globs = names.file_of(name).split("/"), only_stars(self.glob).split("/")
        if names.is_package(name) or not self.kept.covers(name):
            return None
        if self.folders_only or levels[-1] in ("", "__init__.py"):  # that file is its folder, and no sibling
            levels.pop()
        matches = (levels[:end] for end in range(1, len(levels) + 1) if matches_levels(levels[:end], globs))
        return next(map("/".join, matches), None)


def parts_of(rule: Rule) -> Listed | Siblings:
    parts = rule.table.get("layers") or rule.table["groups"]
    return Listed(rule, parts) if len(parts) > 1 else Siblings(rule, parts[0])
