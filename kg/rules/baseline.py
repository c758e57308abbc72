"""The baseline: a committed list of old violations, which `check` and the gate let pass."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from kg.checkout import text
from kg.checkout.formats import load_json
from kg.checkout.git import BASELINE_FILE, links_out_of
from kg.model import limits
from kg.model.errors import Refused
from kg.rules.violations import Key, Site, Violation, by_site, objects_of

FIELDS = ("rule", "file", "object")
# Past this many keys for one rule, a file has a single key for all that it reaches indirectly in one place.
MOST_KEYS = 100_000


def _bad_baseline(reason: str) -> Refused:
    return Refused("bad_baseline", f"{BASELINE_FILE}: {reason}. Mend it, or run `kg check --write-baseline`.")


def _path(root: str) -> str:
    path = os.path.join(root, BASELINE_FILE)
    if links_out_of(root, path):
        raise Refused("bad_baseline", f"{BASELINE_FILE} is a link out of the repository. Remove it.")
    return path


def parse_baseline(source: str) -> set[Key]:
    try:
        document = load_json(source) if source.strip() else {"violations": []}
    except text.Unreadable as error:
        raise _bad_baseline(error.reason) from None
    entries = document.get("violations") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise _bad_baseline("it has no list of `violations`")
    keys = set()
    for number, entry in enumerate(entries, 1):
        match entry:
            case {"rule": str(rule), "file": str(file), "object": str(object_)}:
                keys.add((rule, file, object_))
            case _:
                raise _bad_baseline(f"entry {number} needs a `rule`, a `file` and an `object`")
    return keys


def read_baseline(root: str) -> set[Key]:
    path = _path(root)
    try:
        return parse_baseline(text.read_text(path, limits.BASELINE_BYTES) if os.path.exists(path) else "")
    except text.Unreadable as error:
        raise _bad_baseline(error.reason) from None


def objects_by_site(keys: Iterable[Key]) -> dict[Site, set[str]]:
    found: dict[Site, set[str]] = {}
    for rule, path, object_ in keys:
        found.setdefault((rule, path), set()).add(object_)
    return found


def keys_for(violations: Sequence[Violation]) -> Iterator[Key]:
    counts: Counter[str] = Counter()
    for violation in violations:
        counts[violation.rule.name] += len(violation.objects)
    for violation in violations:
        if violation.indirect and counts[violation.rule.name] > MOST_KEYS:
            yield *violation.site, violation.indirect.wide_object
        else:
            yield from ((*violation.site, object_) for object_ in violation.objects)


def obsolete_keys(keys: set[Key], violations: Iterable[Violation]) -> Iterator[Key]:
    standing = by_site(violations) if keys else {}
    for site, objects in objects_by_site(keys).items():
        found = standing.get(site, [])
        objects -= {violation.indirect.wide_object for violation in found if violation.indirect}
        if objects:
            yield from ((*site, object_) for object_ in objects.difference(objects_of(found)))


def write_baseline(root: str, keys: Iterable[Key]) -> None:
    """Replace the baseline file. Sorted, with one entry on each line, so that branches merge well."""
    entries = (
        json.dumps(dict(zip(FIELDS, key, strict=True)), ensure_ascii=False) for key in sorted(set(keys))
    )
    body = ",".join(f"\n    {entry}" for entry in entries)
    text.write_atomically(_path(root), f'{{\n  "violations": [{body}\n  ]\n}}\n'.encode())
