"""`kg rules --suggest`: the candidates that hold, ranked by the code that they guard and by their age."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.answers.suggesting.candidates import Candidate, Survey
from kg.checkout.git import git_text, head_commit
from kg.ledgers.commits.gaps import warn_of_gaps
from kg.model.events import Json
from kg.rules.inputs import Code, Model
from kg.rules.kinds import KINDS
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.tables import checked_table
from kg.rules.unmatched import inert_in, unmatched_in
from kg.scan.build import with_snapshot
from kg.scan.diff import contents_at, differing_paths
from kg.scan.overlay import Overlay
from kg.scan.snapshot import Snapshot
from kg.store.locks import LONG_WAIT
from kg.store.workspace import Workspace

_FEWEST_RULES, _MOST_RULES, _MOST_OF_A_SORT = 4, 10, 3
_LEAST_WORTH = 0.1  # of the best rule's. Below it, once there are the fewest, one of a sort is enough
_LONGEST_LIST = 90  # characters on one line
_MOST_JUDGED = 40
_COMMITS_BACK = (20, 100, 400)
_MOST_REREAD = 600  # files that differ at an earlier commit; past these, history is followed no further
# Each is tried only if the rule fails without it.
_ALLOWANCES: tuple[Json, ...] = ({}, {"allow_type_only": True})
_FOR_CYCLES: tuple[Json, ...] = ({"allow_lazy": True}, {"allow_type_only": True, "allow_lazy": True})
_FOR_PARTS: tuple[Json, ...] = ({"transitive": False}, {"allow_type_only": True, "transitive": False})


class _Kept(NamedTuple):
    candidate: Candidate
    rule: Rule
    looks_back: int = 0  # at how many of `_COMMITS_BACK` it held, from the nearest on
    date: str = ""  # of the furthest of those

    @property
    def worth(self) -> float:
        return self.candidate.guarded * self.candidate.weight * (1 + self.looks_back / 2)

    def table(self) -> Json:
        backs = _COMMITS_BACK[: self.looks_back]
        age = f" It held {backs[-1]} commits ago too, on {self.date}." if backs else ""
        return self.candidate.table | {"message": self.candidate.reason + age}


def suggested(workspace: Workspace) -> list[Json]:
    """Best first. The store must have been brought up to date. What `kg.toml` says already is left out."""
    model = Model(workspace, scanned_only=True)
    survey = Survey(model.graph, workspace.store.marked_files())
    written = [table for table in workspace.config.get("rule", []) if isinstance(table, dict)]
    taken = {str(table.get("name")) for table in written}
    kept: list[_Kept] = []
    for candidate in sorted(survey.candidates(), key=lambda one: -one.guarded * one.weight)[:_MOST_JUDGED]:
        one = _that_holds(candidate, model) if candidate.table["name"] not in taken else None
        if one and not any(_meaning(table) == _meaning(one.candidate.table) for table in written):
            taken.add(one.rule.name)
            kept.append(one)
    settings = workspace.config.get("scan", {})
    warn_of_gaps(workspace, head_commit(workspace.root))
    kept = with_snapshot(workspace, settings, lambda now: _with_history(now, kept, survey.files), LONG_WAIT)
    return [one.table() for one in _varied(kept)][:_MOST_RULES]


def as_toml(tables: Sequence[Json]) -> str:
    """It starts with a blank line, so that it can be appended to a file that ends without one."""
    import tomlkit

    text = ""
    for table in tables:
        entry = tomlkit.item(table)
        for key, value in table.items():
            if isinstance(value, list) and len(str(value)) > _LONGEST_LIST:
                entry[key].multiline(True)
        text += f"\n[[rule]]\n{tomlkit.dumps(entry)}"
    return text


def _meaning(table: Json) -> Json:
    return {key: value for key, value in table.items() if key not in ("name", "message", "severity")}


def _holds(rule: Rule, code: Code) -> bool:
    return not any(True for _ in KINDS[rule.kind].judge(rule, code))


def _that_holds(candidate: Candidate, model: Model) -> _Kept | None:
    """Its strictest form that the code keeps, if that could ever be broken."""
    kind = candidate.table["kind"]
    further = {"acyclic": _FOR_CYCLES, "layers": _FOR_PARTS, "independent": _FOR_PARTS}.get(kind, ())
    for allowance in (*_ALLOWANCES, *further):
        table = candidate.table | allowance
        rule = Rule(checked_table(table), path_test(model.workspace.store))
        if _holds(rule, model):
            is_idle = inert_in([rule], model) or unmatched_in([rule], model)
            return None if is_idle else _Kept(candidate._replace(table=table), rule)
    return None


def _with_history(snapshot: Snapshot, kept: Sequence[_Kept], files: set[str]) -> list[_Kept]:
    root, aged = snapshot.workspace.root, list(kept)
    for looks, back in enumerate(_COMMITS_BACK):
        found = git_text(root, "rev-list", "--first-parent", f"--skip={back}", "-1", "--format=%cs", "HEAD")
        if not found or not any(one.looks_back == looks for one in aged):
            break
        _, commit, date = found.split()
        if len(paths := files.intersection(differing_paths(root, commit))) > _MOST_REREAD:
            break
        old = contents_at(root, commit, sorted(paths))
        if sum(content is None for content in old.values()) * 2 > len(files):  # it lay elsewhere then
            break
        then = Code(Overlay(snapshot, old).graph)
        then.graph.edges([verb for one in aged for verb in KINDS[one.rule.kind].predicates(one.rule)])
        aged = [
            one._replace(looks_back=looks + 1, date=date)
            if one.looks_back == looks and _holds(one.rule, then)
            else one
            for one in aged
        ]
    return aged


def _varied(kept: Sequence[_Kept]) -> Iterator[_Kept]:
    chosen: Counter[str] = Counter()
    ranked = sorted(kept, key=lambda one: (-one.worth, one.rule.name))
    for one in ranked:
        is_slight = chosen.total() >= _FEWEST_RULES and one.worth < ranked[0].worth * _LEAST_WORTH
        if chosen[one.candidate.sort] < (1 if is_slight else _MOST_OF_A_SORT):
            chosen[one.candidate.sort] += 1
            yield one
