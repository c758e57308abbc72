"""The table of frameworks, and the engine that readers feed."""

from importlib.resources import files

import pytest

from kg.model import names
from kg.scan.frameworks import wiring
from kg.scan.frameworks.table import Row, Table, table_for
from kg.scan.frameworks.wiring import Argument, Usage

HERE, THERE = names.symbol("a", "here"), names.symbol("a", "there")
ECOSYSTEMS = [
    f.name.removesuffix(".toml") for f in files("kg.scan.frameworks").iterdir() if ".toml" in f.name
]


def facts(row, usage, find=lambda text: ()):
    return [(s.subject, s.predicate, s.object.name) for s in wiring.sightings(Table([row]), usage, find)]


@pytest.mark.parametrize("ecosystem", ECOSYSTEMS)
def test_every_row_can_be_applied(ecosystem):
    rows = [row for rows in table_for(ecosystem)._by_name.values() for row in rows]
    assert rows
    for row in rows:
        assert row.gives in ("route", "prefix", "env", "edge", "same", "instance", "members")
        assert row.on in ("call", "decorator", "index", "member", "file")
        assert all(isinstance(many, list | tuple) for many in (row.names, row.of, row.text, row.target))
        list(row.texts(["/a"]))


def test_a_route_takes_its_method_from_the_name_the_path_or_an_argument():
    row = Row("route", "call", ["get"], of=["web.*"], target=[-1], methods=["methods"])
    handler = Argument(targets=[THERE])

    def routes(*arguments, holder="web.App"):
        return facts(row, Usage("call", holder, "get", HERE, 1, arguments, prefix="/v1/"))

    assert routes(Argument(texts=["/a"]), handler) == [(THERE, "realizes", "route:GET /v1/a")]
    assert routes(Argument(texts=["PUT /a"]), handler) == [(THERE, "realizes", "route:PUT /v1/a")]
    listed = Argument("methods", ["post", "Method.PATCH"])
    assert [fact[2] for fact in routes(Argument(texts=["a"]), handler, listed)] == [
        "route:POST /v1/a",
        "route:PATCH /v1/a",
    ]
    assert routes(Argument(), handler) == []
    assert routes(Argument(texts=["/a"]), handler, holder="") == []


def test_a_file_s_path_can_be_a_route():
    row = Row("route", "file", ["GET"], fits=r"(?:.*/)?app(/.*)/route\.ts$", drop=r"/\(\w+\)")
    usage = Usage("file", "", "GET", HERE, 1, [Argument(texts=["src/app/(shop)/orders/[id]/route.ts"])])
    assert facts(row, usage) == [(HERE, "realizes", "route:GET /orders/[id]")]


def test_a_target_that_a_literal_names_is_looked_up_by_the_reader():
    row = Row("edge", "call", ["before"], target=["*"], target_named="#{}", verb="mentions")
    usage = Usage("call", "", "before", HERE, 1, [Argument(texts=["gone"]), Argument(texts=["there"])])
    assert facts(row, usage, lambda text: [THERE] if text == "#there" else []) == [
        (HERE, "mentions", THERE.name)
    ]


def test_generated_members_are_named_for_a_field():
    table = Table([Row("members", "decorator", ["Data"], members=["get{Name}", "{name}="])])
    usage = Usage("decorator", "lombok", "Data", HERE, 1, [Argument(texts=["homeTown"])])
    assert list(wiring.generated_members(table, usage)) == ["getHomeTown", "homeTown="]
