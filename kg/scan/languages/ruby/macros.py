"""The Ruby calls that the table of frameworks reads, and where in Rails' routes each one stands."""

from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from kg.scan.frameworks.wiring import Argument
from kg.scan.languages.ruby.literals import arguments, literal, literals

ROUTES = "routes"  # the holder of the calls inside `routes.draw`
_MOST_ARGUMENTS = 50


class Routing(NamedTuple):
    """What the blocks around a route say of it."""

    prefix: str = ""
    module: str = ""  # the folder of its controller, ending in `/`
    controller: str = ""
    collection: str = ""  # inside `resources`, the path of all of them
    member: str = ""  # and that of one


class Macro(NamedTuple):
    """A call or a subscript in the code of `symbol`."""

    is_index: bool
    holder: str
    name: str
    symbol: str
    line: int
    nesting: int
    arguments: Sequence[Argument]
    prefix: str = ""


def given(nodes: Sequence[Node]) -> list[Argument]:
    """Arguments with their literal texts. `"/a" => "b#c"` is a path and its `to`."""
    found = []
    for node in nodes[:_MOST_ARGUMENTS]:
        key, value = node.child_by_field_name("key"), node.child_by_field_name("value")
        if node.type != "pair":
            found.append(Argument("", literals(node)))
        elif key is not None and key.type == "string":
            found += [Argument("", literals(key)), Argument("to", literals(value))]
        else:
            found.append(Argument(literal(key) or "?", literals(value)))
    return found


def option(given: Sequence[Argument], *keywords: str) -> str | None:
    """The text of the first of these arguments that is there; "" asks for the first with no keyword."""
    texts = (each.texts for keyword in keywords for each in given if each.keyword == keyword)
    return next((each[0] for each in texts if each), None)


def singular(plural: str) -> str:
    for ending, replacement in (
        ("ies", "y"),
        ("sses", "ss"),
        ("uses", "us"),
        ("xes", "x"),
        ("ches", "ch"),
        ("shes", "sh"),
    ):
        if plural.endswith(ending):
            return plural.removesuffix(ending) + replacement
    return plural.removesuffix("people") + "person" if plural.endswith("people") else plural.removesuffix("s")


def camelized(path: str) -> str:
    """The constant that Rails takes `admin/boat_trips` for."""
    parts = ("".join(word[:1].upper() + word[1:] for word in part.split("_")) for part in path.split("/"))
    return "::".join(parts)


def _controller(name: str, given: Sequence[Argument], outer: Routing) -> str:
    """That of `resources :boats` or `resource :profile`."""
    first = option(given, "") or ""
    module = option(given, "module")
    own = option(given, "controller") or (
        first if name == "resources" or first.endswith("s") else f"{first}s"
    )
    return f"{outer.module}{module}/{own}" if module else outer.module + own


def inside(name: str, call: Node, outer: Routing) -> Routing | None:
    """The routing in a call's block; None if its path is computed."""
    listed = given(arguments(call))
    path, module = option(listed, "path", ""), option(listed, "module")
    if name in ("member", "collection"):
        return outer._replace(prefix=outer.member if name == "member" else outer.collection)
    if name not in ("namespace", "scope", "resources", "resource", "controller"):
        return outer
    if path is None and any(each.keyword in ("", "path") for each in listed):
        return None
    if name == "controller":
        return outer._replace(controller=f"{outer.module}{path}")
    prefix = f"{outer.prefix}/{path.strip('/')}" if path else outer.prefix
    if name in ("namespace", "scope"):
        module = module or (option(listed, "") if name == "namespace" else "")
        controller = option(listed, "controller")
        folder = f"{outer.module}{module}/" if module else outer.module
        return outer._replace(
            prefix=prefix, module=folder, controller=folder + controller if controller else outer.controller
        )
    is_one = name == "resource"
    nested = prefix if is_one else f"{prefix}/:{singular(option(listed, '') or '')}_id"
    return Routing(
        nested, outer.module, _controller(name, listed, outer), prefix, prefix if is_one else f"{prefix}/:id"
    )


def route(name: str, listed: list[Argument], routing: Routing) -> tuple[list[Argument], str]:
    """A route's arguments with its handler spelled in full, as `admin/boats#show`; and its prefix."""
    on = option(listed, "on")
    prefix = {"member": routing.member, "collection": routing.collection}.get(on or "", routing.prefix)
    if name in ("resources", "resource"):
        only, but = (
            next((each.texts for each in listed if each.keyword == key), None) for key in ("only", "except")
        )
        actions = ["index", "create", "new", "show", "edit", "update", "destroy"] if only is None else only
        controller = _controller(name, listed, routing)
        return [
            *listed,
            *(Argument(each, [f"{controller}#{each}"]) for each in actions if each not in (but or ())),
        ], prefix
    path, named = (option(listed, "") or "").strip("/"), option(listed, "controller")
    handler = option(listed, "to", "action") or path
    if "#" not in handler:
        folder, _, action = handler.rpartition("/")
        handler = (
            f"{routing.module + named if named else routing.controller or routing.module + folder}#{action}"
        )
    else:
        handler = routing.module + handler
    via = [Argument("via", ["ANY"])] if option(listed, "via") == "all" else []
    return [Argument("handler", [handler]), *via, *listed], prefix
