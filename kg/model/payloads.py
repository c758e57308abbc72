"""What each type of event holds, and how a payload that an earlier kg wrote is read today."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import NotRequired, TypedDict

from kg.model import scans
from kg.model.claims import Triple
from kg.model.errors import StoreError
from kg.model.events import Event, Json
from kg.model.names import Ref


class Origin(TypedDict, total=False):
    """Who made something and when, where an import keeps that. Otherwise the event says."""

    actor: str
    at: str
    task: str


class EvidenceItem(Origin):
    claim: str
    kind: str
    ref: str
    polarity: str
    weight: float
    triple: NotRequired[list[str]]  # of a fact that may be new; `triple_of` reads it
    pin: NotRequired[dict[str, str]]
    witnessed: NotRequired[bool]
    detail: NotRequired[Json]
    id: NotRequired[str]  # this and `withdrawn` come only from another store
    withdrawn: NotRequired[bool]


class EvidenceAdded(TypedDict):
    items: list[EvidenceItem]


class EvidenceWithdrawn(TypedDict):
    items: Sequence[tuple[str, str]]  # a claim's id and its evidence's
    reason: str
    # With this key, `items` are only set aside, while `kg-shared/` says so. It lists those that come back.
    returned: NotRequired[Sequence[tuple[str, str]]]


class EntitiesSeen(TypedDict):
    refs: Sequence[tuple[str, str]]  # kind and name
    hashes: Mapping[str, str]
    stub: bool


class OwnTextsHashed(TypedDict):
    files: Mapping[
        str, tuple[str, Mapping[str, str]]
    ]  # its hash, and each own text's by what follows the path


class NamesMoved(TypedDict):
    names: dict[str, str]  # new by old


class VerbAdded(TypedDict):
    name: str
    domain: Sequence[str]
    range: Sequence[str]
    definition: str


class SettingChanged(TypedDict):
    key: str
    value: str


class RecordPut(Origin):
    id: str
    fields: Json  # those that change; None removes one
    changed_at: NotRequired[str]


class FilesRestored(TypedDict):
    items: Sequence[tuple[int, int]]  # for each file, the version that it leaves and the one it returns to


# For each type whose payload has changed, the steps from version 1 to 2, from 2 to 3, and so on.
UPGRADES: dict[str, tuple[Callable[[Json], Json], ...]] = {scans.SCANNED: (scans.from_version_1,)}


def version_of(event_type: str) -> int:
    return 1 + len(UPGRADES.get(event_type, ()))


def payload_of(event: Event) -> Json:
    """The payload in today's shape. The stored event is never rewritten, so its hash still holds."""
    if event.version > version_of(event.type):
        raise unknown_event(event.type)
    payload: Json = json.loads(event.payload)
    for upgrade in UPGRADES.get(event.type, ())[event.version - 1 :]:
        payload = upgrade(payload)
    return payload


def unknown_event(event_type: str) -> StoreError:
    return StoreError("store_too_new", f"This kg does not know `{event_type}` events. Upgrade kg.")


def triple_of(item: EvidenceItem) -> Triple | None:
    if "triple" not in item:
        return None
    subject_kind, subject, predicate, object_kind, object_ = item["triple"]
    return Triple(Ref(subject_kind, subject), predicate, Ref(object_kind, object_))


def triple_row(triple: Triple) -> list[str]:
    return [*triple.subject, triple.predicate, *triple.object]
