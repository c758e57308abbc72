"""The line of each element of an XML document, which its parser does not keep."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_START_TAG = re.compile(r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|(?P<tag><[^!/?])", re.DOTALL)


def element_lines(text: str, root: Element) -> dict[Element, int]:
    """`text` has been parsed into `root`, so its start tags come in the order of `root.iter()`."""
    lines, line, counted = {}, 1, 0
    starts = (match.start() for match in _START_TAG.finditer(text) if match["tag"])
    for element, start in zip(root.iter(), starts, strict=False):
        line += text.count("\n", counted, start)
        lines[element], counted = line, start
    return lines
