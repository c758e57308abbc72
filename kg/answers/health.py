"""What in the model needs a look: loose ends rather than damage, which is `doctor`'s job."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from kg.code_graph import entities, facts
from kg.model.claims import Entity, Fact
from kg.model.events import timestamp
from kg.model.records import Record
from kg.rules import in_force
from kg.rules.breaks import times_broken
from kg.store.state import State

_IDLE_SECONDS = 30 * 86_400


class LooseEnds(NamedTuple):
    stubs: Sequence[Entity]  # code that someone named and no scan has found
    stale: Sequence[Fact]  # that someone had asserted or proved
    idle_rules: Sequence[Record]  # a month old, never confirmed and never broken


def loose_ends(state: State) -> LooseEnds:
    month_ago = timestamp(time.time() - _IDLE_SECONDS)
    old = [
        rule for rule in in_force.live_rules(state) if rule.at < month_ago and not in_force.is_validated(rule)
    ]
    idle = [rule for rule in old if not times_broken(state, rule.id)]
    return LooseEnds(entities.code_stubs(state), facts.stale_but_asserted(state), idle)
