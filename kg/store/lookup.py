"""From a name as a person types it to the entity that it means."""

import os
from collections.abc import Collection, Sequence

from kg.model import names
from kg.model.claims import Entity
from kg.model.errors import Refused
from kg.model.names import FILE, MODULE, REFERENT, SYMBOL, Ref
from kg.store.database import LIST, listed
from kg.store.state import State
from kg.store.workspace import Workspace

_MOST_LISTED = 12


def _ends_with(name: str, tail: str, boundaries: str) -> bool:
    return name == tail or (name.endswith(tail) and name[-len(tail) - 1] in boundaries)


def _is_short_for(typed: str, entity: Entity) -> bool:
    if entity.kind == SYMBOL:
        path, _, qualified = entity.name.rpartition("::")
        typed_path, _, typed_name = typed.rpartition("::")
        return _ends_with(qualified, typed_name, ".") and (
            not typed_path or _ends_with(path, typed_path, "/")
        )
    if entity.kind == REFERENT and "/" not in entity.name:
        return _ends_with(entity.name, typed, ".")
    return _ends_with(entity.name.rstrip("/"), typed.rstrip("/"), "/")


def _is_package_called(typed: str, entity: Entity) -> bool:
    ecosystem = entity.name[len("pkg:") :].partition("/")[0]
    return names.is_package(entity.name) and names.package(ecosystem, typed).name == entity.name


def matches(state: State, typed: str, *, stubs: bool = True) -> list[Entity]:
    """The entities that `typed` could mean, from the best class of match that has any."""
    shorts = {names.last_part(Ref(kind, typed)) for kind in (FILE, SYMBOL)}
    shorts.add(names.last_part(names.package("pypi", typed)))
    near = [
        entity for entity in state.entities(f"short IN {LIST}", listed(shorts)) if stubs or not entity.stub
    ]
    exact = [entity] if (entity := state.entity(typed)) and (stubs or not entity.stub) else []
    packages = [entity for entity in near if _is_package_called(typed, entity)]
    short = [entity for entity in near if _is_short_for(typed, entity)]
    classes = (
        [entity for entity in exact if entity.kind != REFERENT and entity.name == typed and not entity.stub],
        packages,
        [entity for entity in exact if entity.name == typed],
        [entity for entity in short if not entity.gone],
        exact,
        short,
    )
    return sorted(next(filter(None, classes), []))


def _from_root(workspace: Workspace, typed: str) -> str:
    """An absolute, `./` or Windows path, alone or before `::`, as a name in the tree."""
    path, separator, rest = typed.partition("::")
    if "://" in path or names.is_package(path):
        return typed
    name = workspace.name_of(path) or workspace.name_of(path.replace("\\", "/"))
    if name is None and path.startswith(("./", "../", workspace.root + os.sep)):
        name = workspace.name_for(path)
    return f"{name}{'/' * path.endswith('/')}{separator}{rest}" if name else typed


def find(workspace: Workspace, typed: str, kinds: Collection[str] = names.KINDS) -> Ref | None:
    """The one entity meant, or None. A file on disk counts even if no scan has read it.

    Where several match, those of the wanted kinds are preferred; if that leaves several, it is refused.
    """
    names.check(typed)
    name = _from_root(workspace, typed)
    if workspace.name_of(name) == name and os.path.isfile(workspace.path_of(name)):
        return names.file(name)
    found = matches(workspace.store, name)
    found = [entity for entity in found if entity.kind in kinds] or found
    if len(found) > 1:
        listing = ", ".join(entity.name for entity in found[:_MOST_LISTED])
        more = f" and {len(found) - _MOST_LISTED} more" if len(found) > _MOST_LISTED else ""
        raise Refused("ambiguous_name", f"{typed!r} could be {listing}{more}. Type more of the name.")
    return found[0].ref if found else None


def resolve(workspace: Workspace, typed: str, kinds: Collection[str] = names.KINDS) -> Ref:
    """Like `find`, but an unknown name is refused, with near ones."""
    if ref := find(workspace, typed, kinds):
        return ref
    near = near_names(workspace.store, typed)
    advice = f"Did you mean {' or '.join(near)}?" if near else "If it is new, run `kg build`."
    raise Refused("unknown_name", f"Nothing is called {typed!r}. {advice}")


def resolve_scope(workspace: Workspace, typed: str) -> str:
    """An entity's name, or a folder's with its final `/`: what `within` and `facts_touching` take."""
    folder = workspace.name_of(typed) if names.is_storable(typed) else None
    if folder and os.path.isdir(workspace.path_of(folder)):
        is_a_name = "/" not in typed and matches(workspace.store, typed)
        if not is_a_name:
            return names.module(folder).name
    return resolve(workspace, typed).name


def near_names(state: State, typed: str, most: int = 3) -> list[str]:
    from difflib import get_close_matches

    short = names.last_part(Ref(FILE if "/" in typed and "::" not in typed else SYMBOL, typed)).lower()
    query = "SELECT DISTINCT lower(short) FROM entity WHERE abs(length(short) - ?) <= 4"
    wanted = [typed.lower(), short] if "." in typed and "/" not in typed else [short]
    for text in wanted:
        for close in get_close_matches(text, state.column(query, len(text)), 1, 0.75):
            same = [entity.name for entity in state.entities("short = ? AND NOT gone", close)]
            return get_close_matches(typed, same[:500], most, 0.0)
    return []


def stub_for(
    workspace: Workspace, typed: str, kinds: Sequence[str], *, is_object: bool, is_path: bool
) -> Ref:
    """The entity to make for an unknown name. `is_path` says that it looks like a source file's."""
    name = _from_root(workspace, typed)
    if names.is_package(name) or "://" in name:
        return names.referent(name)
    if "::" in name and (is_path or SYMBOL in kinds):
        return Ref(SYMBOL, name)
    if is_path:
        return names.file(name)
    if name.endswith("/") and MODULE in kinds:
        return Ref(MODULE, name)
    if is_object and REFERENT in kinds:
        return names.referent(name)
    return Ref(SYMBOL if kinds[0] == REFERENT and SYMBOL in kinds else kinds[0], name)


def stubs_now_found(state: State) -> dict[str, str]:
    """Each stub that names exactly one real entity, which all of the stub's facts would allow."""
    verbs, joins = state.verbs(), {}
    for stub in state.entities("stub"):
        allowed = set(names.KINDS)
        for fact in state.facts("subject = ?1 OR object = ?1", stub.name):
            verb = verbs[fact.predicate]
            allowed &= set(verb.domain if fact.subject == stub.name else names.KINDS)
            allowed &= set(verb.range if fact.object == stub.name else names.KINDS)
        real = [e for e in matches(state, stub.name, stubs=False) if e.kind in allowed and not e.gone]
        if len(real) == 1:
            joins[stub.name] = real[0].name
    return joins
