import csv
import io
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from rdflib import Graph

import kg
from kg.graph import sparql
from kg.graph.named_queries import named_queries
from kg.model.errors import Refused
from kg.store.locks import locked
from tests.graph.support import IMPORT, ask, rows
from tests.shop import SHOP
from tests.support import Repo

HASH_PW = "auth/hash.py::hash_pw"
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """No test here changes it."""
    repo = Repo(tmp_path_factory.mktemp("sparql") / "shop").write(SHOP)
    repo.build()
    repo.json("validate", *IMPORT, "--by", "doc:README.md")
    return repo


def named(repo, name, *bindings):
    return rows(repo, "--named", name, *(f"--bind={binding}" for binding in bindings))


def test_dependents(shop):
    assert [row[1:] for row in named(shop, "dependents", "name=hash.py")] == [
        ("shop/signup.py", "imports", "validated"),
        ("tests/test_auth.py", "imports", "unverified"),
    ]


def test_dependencies(shop):
    assert [row[1:3] for row in named(shop, "dependencies", "name=sign_up")] == [
        ("calls", HASH_PW),
        ("calls", "shop/mail.py::send_mail"),
    ]


def test_callers(shop):
    assert [row[1:3] for row in named(shop, "callers", "name=send_mail")] == [
        ("shop/signup.py::sign_up", "6")
    ]


def test_unverified_hot_spots(shop):
    assert named(shop, "unverified-hot-spots")[0] == (HASH_PW, "4")


def test_evidence(shop):
    found = named(shop, "evidence", "subject=signup.py", "verb=imports", "object=hash.py")
    assert [row[3:6] for row in found] == [("static", "shop/signup.py", "1"), ("doc", "README.md", None)]


@pytest.mark.parametrize("query", named_queries().values(), ids=lambda query: query.name)
def test_a_named_query_asks_a_question_and_gives_another_engine_the_same_rows(shop, query):
    assert query.question.endswith("?")
    other = Graph(bind_namespaces="none").parse(data=shop.kg("export").out, format="turtle")
    assert len(other.query(query.text)) == len(rows(shop, "--named", query.name))


def test_one_query_asks_for_any_dependency_or_an_inverse(shop):
    query = "SELECT DISTINCT ?v { ?v rdfs:subPropertyOf wm:dependency . ?a ?v ?b } ORDER BY ?v"
    assert rows(shop, query) == [("calls",), ("depends_on",), ("imports",), ("uses",)]
    assert ask(shop, 'wm:importedBy owl:inverseOf ?v . ?a ?v [ wm:name "auth/hash.py" ]')


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("?a wm:importedBy ?b", "?b wm:imports ?a"),
        ("?a wm:name ?n ; wm:importedBy+ ?b", "?b wm:imports+ ?a"),
        ("?a (wm:calls|^<urn:world-model:ontology#usedBy>) ?b", "?a wm:calls|wm:uses ?b"),
        ("?a wm:importedBy/wm:provides/wm:providedBy ?b", "?b wm:imports ?a ; wm:provides []"),
        ("?a wm:dependency ?b", "?v rdfs:subPropertyOf wm:dependency . ?a ?v ?b"),
        (
            "VALUES ?g { wm:calls wm:dependency } ?a rdfs:subPropertyOf ?g, ?b",
            "?a rdfs:subPropertyOf wm:dependency, ?b",
        ),
        (
            "?a ?b ?c FILTER (?a = wm:owns || wm:dependency = ?a)",
            "VALUES ?a { wm:owns wm:dependency } ?a ?b ?c",
        ),
    ],
)
def test_a_group_or_an_inverse_can_be_asked_for_directly(shop, short, long):
    answers = [
        rows(shop, f"SELECT DISTINCT ?a ?b {{ {pattern} }} ORDER BY ?a ?b") for pattern in (short, long)
    ]
    assert answers[0] == answers[1] != []


def test_a_name_binds_beside_an_inverse_and_a_template_keeps_its_terms(shop):
    query = "CONSTRUCT { ?file wm:importedBy ?other } WHERE { ?file wm:importedBy ?other }"
    assert "importedBy" in shop.kg("sparql", query, "--bind", "file=hash.py").out
    short = shop.kg("sparql", "CONSTRUCT WHERE { ?file wm:importedBy ?other }").out
    assert sorted(short.split()) == sorted(shop.kg("sparql", query).out.split())


@pytest.mark.parametrize(
    ("term", "hint"),
    [
        ("import", "Did you mean wm:imports?"),
        ("importedBy", ""),
        ("imports", ""),
    ],
)
def test_a_term_that_can_match_nothing_gets_a_hint(shop, term, hint):
    said = shop.kg("sparql", f"ASK {{ ?a wm:{term} ?b }}").err
    assert hint in said
    assert bool(said) == bool(hint)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_formats(shop):
    query = 'SELECT ?n { ?e wm:name ?n ; wm:provides [ wm:name "auth/hash.py::hash_pw" ] }'
    assert shop.kg("sparql", query).out.split() == ["n", "-" * 12, "auth/hash.py", "1", "row"]
    assert list(csv.reader(io.StringIO(shop.kg("sparql", query, "--format", "csv").out))) == [
        ["n"],
        ["auth/hash.py"],
    ]
    assert shop.kg("sparql", "-f", "-", "--format", "tsv", stdin=query).out == '?n\n"auth/hash.py"\n'
    assert shop.json("sparql", "ASK {}", "--format", "turtle")["boolean"]
    assert "bad_format" in shop.kg("sparql", query, "--format", "turtle").err
    construct = "CONSTRUCT WHERE { ?a wm:imports ?b }"
    assert len(Graph().parse(data=shop.kg("sparql", construct, "--format", "turtle").out)) == 3
    assert len(Graph().parse(data=shop.kg("sparql", construct, "--json").out, format="json-ld")) == 3


def test_a_table_counts_the_rows_that_it_leaves_out(shop):
    assert "2 of 3 rows" in shop.kg("sparql", "SELECT * { ?a wm:imports ?b }", "--limit", "2").out


@pytest.mark.parametrize("text", ['" } SERVICE <x:> { "', "\\u0022 \\", "a\nb'''", "<urn:x>", "?y", "007"])
def test_bound_text_stays_text(shop, text):
    assert rows(shop, "SELECT ?x {}", "--bind", f"x={text}") == [(text,)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?n { ?a wm:imports+ ?x ; wm:name ?n }",
        "SELECT ?n { { SELECT ?a { ?a wm:imports ?x } } ?a wm:name ?n }",
        "SELECT ?n WHERE { SELECT ?n { ?a wm:imports $x ; wm:name ?n } }",
        "SELECT ?n { VALUES ?u { 1 } { ?a wm:imports ?b FILTER (?b = ?x) } ?a wm:name ?n . ?x wm:name [] }",
    ],
)
def test_a_binding_reaches_every_part_of_a_query(shop, query):
    assert rows(shop, query, "--bind", "x=mail.py") == [("shop/signup.py",)]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["SELECT ?x {"], "bad_query"),
        (['SELECT ?service { "'], "bad_query"),
        (["ASK " + "{" * 100_000 + "}" * 100_000], "bad_query"),
        (["PREFIX select: <x:> # ask\nINSERT DATA { wm:a wm:b wm:c }"], "forbidden_query"),
        (["DELETE WHERE { ?s ?p ?o }"], "forbidden_query"),
        (["ASK {} ; DROP ALL"], "bad_query"),
        (["ASK {}", "--timeout", "nan"], "bad_timeout"),
        (["ASK {}", "--bind", "x=1"], "bad_binding"),
        (["--named", "nothing"], "unknown_query"),
        (["--named", "callers", "--bind", "name=send_mall"], "unknown_name"),
        (["-f", "missing.rq"], "unreadable_file"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_refusals(shop, arguments, error):
    assert shop.json("sparql", *arguments, code=2)["error"] == error


@pytest.mark.parametrize(
    "pattern",
    [
        "SERVICE <URL> { ?s ?p ?o }",
        "?s ?p 1.serviceSILENT<URL>{}",
        "FILTER(1<2)SERVICE#>\n<URL>{}",
        "SERVICEx:y {}",
        r"SER\u0056ICE <URL> {}",
        "FILTER EXISTS { SERVICE <URL> {} }",
    ],
)
def test_service_is_refused_and_calls_nobody(shop, pattern):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        query = f"PREFIX x: <URL> ASK {{ {pattern} }}".replace(
            "URL", f"http://127.0.0.1:{listener.getsockname()[1]}/"
        )
        assert shop.json("sparql", query, "--timeout", "5", code=2)["error"] == "forbidden_query"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_the_words_alone_are_harmless(shop):
    query = """PREFIX service: <urn:service#> # DROP SERVICE <x:> {}
        SELECT ?service { BIND ("SERVICE <x:> {} INSERT" AS ?service)
        OPTIONAL { ?delete service:load <urn:SERVICE> } }"""
    assert rows(shop, query) == [("SERVICE <x:> {} INSERT",)]


def test_the_position_is_no_part_of_the_model(shop):
    assert not ask(shop, "GRAPH ?g { ?s ?p ?o }")


def test_a_time_limit_stops_the_query_and_frees_the_lock_from_any_thread(shop):
    def run():
        with shop.workspace() as workspace:
            sparql.run(workspace, ENDLESS, timeout=0.2)

    with ThreadPoolExecutor() as pool, pytest.raises(Refused, match=r"stopped after 0\.2 s"):
        pool.submit(run).result()
    with locked(str(shop.root / ".world-model"), "graph", 0):
        pass
    assert ask(shop, "?a wm:imports ?b")


def test_a_repository_cannot_supply_the_workers_modules(repo):
    repo.write({"pyoxigraph.py": "raise SystemExit('ran')\n"}).build()
    assert ask(repo, "?file a wm:File")


def test_a_syntax_error_gives_its_place_and_not_the_whole_grammar(repo):
    repo.build()
    detail = repo.json("sparql", "SELECT * {?s ?p", code=2)["detail"]
    assert detail == "This is not valid SPARQL: error at 1:16 (line:column)."


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT * {\n  ?a wn:imports ?b }", "the prefix wn: at 2:6 (line:column) is not declared"),
        ("SELECT * { ?a wm:imports ?b\n ?b wm:name ?n }", "a `.` is missing after ?b at 1:26"),
        ("SELECT * { ?a wm:imports ?b wm:name ?n }", "a `;` is missing after ?b at 1:26"),
        ("SELECT ?a (COUNT(?b) AS ?n) { ?a wm:imports ?b }", "Add GROUP BY ?a"),
        ("SELECT ?a ?b { ?a wm:imports ?b } GROUP BY ?a", "?b at 1:11"),
        ("SELECT * { ?a ?b ?c } LIMIT x", "near x"),
    ],
)
def test_an_error_names_its_cause(shop, query, cause):
    assert cause in shop.json("sparql", query, code=2)["detail"]


def test_a_term_is_known_under_any_prefix(shop):
    own = "PREFIX w: <urn:world-model:ontology#> PREFIX wm: <urn:other#> "
    query = own + "SELECT ?n { ?file w:importedBy ?a, ?b . ?b w:name ?n } ORDER BY ?n"
    assert set(rows(shop, query, "--bind", "file=mail.py")) == {("shop/signup.py",)}
    assert "Did you mean wm:imports?" in shop.kg("sparql", own + "ASK { ?a w:import ?b }").err
    assert not shop.kg("sparql", own + "ASK { ?a wm:import ?b }").err


def test_the_api_takes_a_variable_called_boolean(shop):
    assert kg.open(str(shop.root)).sparql("SELECT ?boolean { BIND (1 AS ?boolean) }") == [{"boolean": "1"}]
