"""Premises: sets of texts that one name in a pin stands for, since a test may rest on thousands.

A name may be given several sets, by several runs. It holds while all the texts of any one are as they were.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from kg.model import changes, events, names
from kg.model.bits import bits_of, numbers_in, packed, unpacked
from kg.model.errors import Refused
from kg.model.events import Change
from kg.model.records import Fields

KIND = "premises"
PREFIX = "premises:"
HOLDS = "hold"  # what a pin has for such a name, in place of a hash

Text = tuple[str, str]  # a name and a hash


class PremiseSet(NamedTuple):
    names: Sequence[str]  # those that it makes hold
    texts: Iterable[Text]


def own_text(name: str) -> str:
    """What a pin calls the lines of a file or a class that belong to nothing within it."""
    return f"{name}." if "::" in name else f"{name}::"


def is_own_text(name: str) -> bool:
    return name.endswith((".", "::")) and "::" in name


def record_of(sets: Sequence[PremiseSet]) -> Change:
    """The record lists each text once, by file, and each set as the bits of its texts in sorted order."""
    listed = [(sorted(one.names), set(one.texts)) for one in sets]
    numbers = {
        text: number for number, text in enumerate(sorted(set().union(*(texts for _, texts in listed))))
    }
    by_file: dict[str, dict[str, str]] = {}
    for name, hash_ in numbers:
        by_file.setdefault(path := names.file_of(name), {})[name.removeprefix(path)] = hash_
    rows = [
        [own, b64encode(packed(bits_of(map(numbers.__getitem__, texts)))).decode()] for own, texts in listed
    ]
    fields = {"texts": by_file, "premise_sets": rows}
    return changes.put_record(KIND, "recorded", f"{KIND}-{names.digest(events.canonical(fields))}", fields)


def sets_in(fields: Fields) -> list[PremiseSet]:
    texts = sorted(
        (path + rest, hash_) for path, within in fields["texts"].items() for rest, hash_ in within.items()
    )
    return [
        PremiseSet(own, [texts[number] for number in numbers_in(unpacked(b64decode(bits)))])
        for own, bits in fields["premise_sets"]
    ]


def premise_files(fields: Fields) -> list[str]:
    texts = fields.get("texts")
    return list(texts) if isinstance(texts, dict) else []


def guard(before: Mapping[str, object] | None, after: Fields) -> None:
    """Refuse premises that are malformed, or that change. An import can bring anything."""
    try:
        sets = sets_in(after)
        words = [*(word for within in after["texts"].values() for word in within.values())]
        is_sound = all(name.startswith(PREFIX) for one in sets for name in one.names)
        is_sound = is_sound and names.is_storable("".join([*words, events.canonical(after)]))
    except (AttributeError, IndexError, TypeError, ValueError, zlib.error):
        is_sound = False
    if before is not None or not is_sound:
        raise Refused(
            "ontology_violation", "Premises are written once, by a test run, and these are not such."
        )
