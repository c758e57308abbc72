"""From a name as a person types it to the entity that it means."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from unicodedata import normalize

from kg.model import names
from kg.model.claims import Entity
from kg.model.distributions import DISTRIBUTIONS, spellings
from kg.model.errors import Refused
from kg.model.names import FILE, MODULE, REFERENT, SYMBOL, Ref
from kg.model.words import some_of
from kg.store.database import LIST, listed
from kg.store.state import State, within
from kg.store.versions import has_scans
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


def _is_minor(entity: Entity) -> bool:
    """Whether a short name means this only if it means nothing else: a variable, a field or a route."""
    return entity.form in names.VALUE_FORMS or entity.name.startswith("route:")


def matches(
    state: State, typed: str, kinds: Collection[str] = names.KINDS, *, stubs: bool = True
) -> list[Entity]:
    """The entities that `typed` could mean, from the best class of match that has any."""
    found = (_as_spelled(state, spelling, kinds, stubs) for spelling in _spellings(typed))
    return next(filter(None, found), None) or _by_import_path(state, typed)


def _spellings(typed: str) -> Iterator[str]:
    """As typed; then `save()`, `Till::save` and pytest's `a.py::Till::save`; then as NFC and NFD."""
    yield typed
    path, separator, rest = typed.removesuffix("()").partition("::")
    joint = separator if "." in path or "/" in path else separator.replace("::", ".")
    if (plain := path + joint + rest.replace("::", ".")) != typed and plain:
        yield plain
    if not typed.isascii():
        yield from (normalize("NFC", plain), normalize("NFD", plain))


def _import_path(name: str) -> str:
    path, _, qualified = name.partition("::")
    module = os.path.splitext(path)[0].removesuffix("/__init__").replace("/", ".")
    return f"{module}.{qualified}" if qualified else module


def _by_import_path(state: State, typed: str) -> list[Entity]:
    """`auth.hash.hash_pw`, whole. A mere tail could be an outside name, as `json.dumps` is."""
    if "." not in typed or "/" in typed:
        return []
    last = typed.rpartition(".")[2]
    near = state.entities(
        f"short IN {LIST} AND kind != 'referent' AND NOT stub AND NOT gone",
        listed([last, f"{last}.py", "__init__.py"]),
    )
    return sorted(
        entity
        for entity in near
        if (path := _import_path(entity.name)) == typed or _ends_with(path, f"src.{typed}", ".")
    )


def _as_spelled(state: State, typed: str, kinds: Collection[str], stubs: bool) -> list[Entity]:
    shorts = {names.last_part(Ref(kind, typed)) for kind in (FILE, SYMBOL)}
    shorts.add(names.last_part(names.package("pypi", typed)))
    near = [
        entity for entity in state.entities(f"short IN {LIST}", listed(shorts)) if stubs or not entity.stub
    ]
    exact = [entity] if (entity := state.entity(typed)) and (stubs or not entity.stub) else []
    packages = [entity for entity in near if _is_package_called(typed, entity)]
    short = [entity for entity in near if _is_short_for(typed, entity)]
    imported = (
        names.package("pypi", name).name for name in (*DISTRIBUTIONS.get(typed, ()), *spellings(typed))
    )
    minor = [entity for entity in short if _is_minor(entity)]
    short = [entity for entity in short if not _is_minor(entity)]
    short += state.entities(f"name IN {LIST} AND (? OR NOT stub)", listed(imported), stubs)
    classes = (
        [entity for entity in exact if entity.kind != REFERENT and entity.name == typed and not entity.stub],
        packages,
        # A name that someone gave an outside thing must not hide the code of that name.
        [entity for entity in exact if entity.name == typed and (entity.kind in kinds or not entity.stub)],
        [entity for entity in short if not entity.gone],
        exact,
        [entity for entity in minor if not entity.gone and entity.kind in kinds],
        short,
        [entity for entity in minor if entity.kind in kinds],
    )
    return sorted(next(filter(None, classes), []))


def _from_root(workspace: Workspace, typed: str) -> str:
    """An absolute, `./` or Windows path, alone or before `::`, as a name in the tree."""
    path, separator, rest = typed.partition("::")
    if names.is_package(typed):
        return names.plain_purl(typed)
    if "://" in path:
        return typed
    name = workspace.name_of(path) or workspace.name_of(path.replace("\\", "/"))
    if name is None and path.startswith(("./", "../", workspace.root + os.sep)):
        name = workspace.name_for(path)
    return name + ("/" if path.endswith("/") else "") + separator + rest if name else typed


def _as_scanned(workspace: Workspace, path: str) -> str:
    """On macOS and Windows a file opens under other letter case too, and must not get a second name."""
    if workspace.store.entity(path):
        return path
    for spelling in _spellings(path):
        for entity in workspace.store.entities("short = ? AND kind = 'file'", spelling.rpartition("/")[2]):
            with suppress(OSError):
                paths = map(workspace.path_of, (entity.name, path))
                if entity.name.lower() == spelling.lower() and os.path.samefile(*paths):
                    return entity.name
    return path


def find(workspace: Workspace, typed: str, kinds: Collection[str] = names.KINDS) -> Ref | None:
    """The one entity meant, or None. A file on disk counts even if no scan has read it.

    Where several match, those of the wanted kinds are preferred; if that leaves several, it is refused.
    """
    names.check(typed)
    name = _from_root(workspace, typed)
    if workspace.name_of(name) == name and os.path.isfile(workspace.path_of(name)):
        return names.file(_as_scanned(workspace, name))
    found = matches(workspace.store, name, kinds)
    return _only(typed, [entity for entity in found if entity.kind in kinds] or found) if found else None


def _only(typed: str, found: Sequence[Entity]) -> Ref:
    if len(found) > 1:
        listing = some_of((entity.name for entity in found), _MOST_LISTED)
        raise Refused("ambiguous_name", f"{typed!r} could be {listing}. Type more of the name.")
    return found[0].ref


def resolve(workspace: Workspace, typed: str, kinds: Collection[str] = names.KINDS) -> Ref:
    """Like `find`, but an unknown name is refused, with near ones."""
    if ref := find(workspace, typed, kinds):
        return ref
    near = near_names(workspace.store, typed)
    advice = f"Did you mean {' or '.join(near)}?" if near else "`kg context` finds code by its words."
    if not has_scans(workspace.store):
        advice = "No code has been scanned: run `kg build`."
    raise Refused("unknown_name", f"Nothing is called {typed!r}. {advice}")


def is_root(workspace: Workspace, typed: str) -> bool:
    return bool(typed) and workspace.name_of(typed) == ""


def resolve_scope(workspace: Workspace, typed: str, past: State | None = None) -> str:
    """An entity's name, or a folder's with its final `/`: what `within` and `facts_touching` take.

    With `past`, a name means what it did then, before any rename.
    """
    names.check(typed)
    if is_root(workspace, typed):
        raise Refused("bad_name", f"{typed!r} is the whole repository. Name a file or a folder in it.")
    folder = workspace.name_of(typed)
    if folder and os.path.isdir(workspace.path_of(folder)):
        is_a_name = "/" not in typed and not all(map(_is_minor, matches(workspace.store, typed)))
        if not is_a_name:
            return names.module(folder).name
    if past and (then := matches(past, _from_root(workspace, typed))):
        return _only(typed, then).name
    if (folder := _former_folder(workspace, typed)) and not find(workspace, typed):
        return folder
    return resolve(workspace, typed).name


def _former_folder(workspace: Workspace, typed: str) -> str:
    """A folder that was moved or deleted still has facts, stale or earlier ones."""
    folder = names.module(_from_root(workspace, typed)).name
    condition, parameters = within("name", folder)
    query = f"SELECT 1 FROM entity WHERE {condition} AND kind = 'file' LIMIT 1"
    return folder if workspace.store.row(query, *parameters) else ""


def near_names(state: State, typed: str, most: int = 3) -> list[str]:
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
