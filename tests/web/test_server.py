"""`kg serve` as other programs see it."""

import subprocess
import sys
import threading

import httpx2
import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore

from kg.graph.terms import WM
from kg.store.locks import locked
from kg.web.protocol import formats_for
from tests.shop import SHOP
from tests.support import need_program
from tests.web import servers

pytestmark = pytest.mark.xdist_group("explorer")
USERS = "SELECT ?name { ?file wm:depends_on <pkg:pypi/bcrypt> ; wm:name ?name }"
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
def test_rdflib_can_query_it(served, method):
    graph = rdflib.Graph(SPARQLStore(f"{served}sparql", method=method))
    assert [str(name) for (name,) in graph.query(USERS)] == ["auth/hash.py"]
    assert len(list(graph.subjects(rdflib.URIRef(f"{WM}depends_on"), rdflib.URIRef("pkg:pypi/bcrypt")))) == 1
    assert len(graph.query(USERS.replace("SELECT ?name", "CONSTRUCT WHERE")).graph) == 2


@pytest.mark.filterwarnings("ignore:Dataset.default_context")  # rdflib warns of its own use of it
def test_the_model_is_the_default_graph_and_goes_by_the_repositorys_iri(served):
    own, store = "urn:world-model:repository:shop", SPARQLStore(f"{served}sparql")
    for graph, clauses in [
        (rdflib.Dataset(store), ""),
        (rdflib.Graph(store, identifier=own), ""),
        (rdflib.Graph(store, identifier=own), "FROM <urn:other>"),
        (rdflib.Graph(store), f"from <urn:other> FROM <{own}> FROM NAMED <{own}>"),
    ]:
        assert [str(name) for (name,) in graph.query(USERS.replace("{", clauses + "{"))] == ["auth/hash.py"]
    assert not list(store.query(USERS.replace("{", "FROM <urn:other> {")))


def test_a_bare_get_describes_the_service(served):
    answer = httpx2.get(f"{served}sparql", headers={"Accept": "application/n-triples"})
    assert answer.headers["content-type"] == "application/n-triples"
    assert f"<http://www.w3.org/ns/sparql-service-description#endpoint> <{served}sparql>" in answer.text


def test_curl_can_query_it(served):
    def curl(*arguments):
        command = [need_program("curl"), "-sSf", *arguments, f"{served}sparql"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    assert curl("-H", "Accept: text/csv", "--data-urlencode", f"query={USERS}") == "name\nauth/hash.py\n"
    assert '"value":"auth/hash.py"' in curl("-G", "--data-urlencode", f"query={USERS}")
    assert '"boolean":true' in curl("-H", "Content-Type: application/sparql-query", "-d", "ASK {}")


@pytest.mark.parametrize(
    ("accept", "first"),
    [
        ("", ["json", "turtle"]),
        ("text/csv;q=0.5, application/sparql-results+xml", ["xml", "csv"]),
        ("*/*, text/tab-separated-values", ["tsv", "json"]),
        ("text/*, text/turtle;q=0", ["csv", "tsv"]),
        ("Application/JSON; charset=utf-8, text/csv;q=much", ["json", "jsonld"]),
    ],
)
def test_content_negotiation(accept, first):
    assert formats_for(accept)[:2] == first


def test_refusals_have_a_status_and_a_code(served):
    url, ask = f"{served}sparql", {"query": "ASK {}"}
    with httpx2.Client() as client:
        for request, status, error in [
            ({"data": {"update": "DROP ALL"}}, 403, "forbidden_query"),
            ({"data": {"query": "DROP ALL"}}, 403, "forbidden_query"),
            ({"content": "DROP ALL", "headers": {"Content-Type": "application/sparql-update"}}, 403, None),
            ({"data": {"query": f"ASK {{ SERVICE <{url}> {{}} }}"}}, 403, "forbidden_query"),
            ({"data": {"query": "SELECT"}}, 400, "bad_query"),
            ({"data": {"query": ["ASK {}", "ASK {}"]}}, 400, "bad_query"),
            ({"data": {**ask, "timeout": "nan"}}, 400, "bad_timeout"),
            ({"data": {**ask, "default-graph-uri": "urn:other"}}, 400, "bad_dataset"),
            ({"data": {**ask, "named-graph-uri": "urn:other"}}, 400, "bad_dataset"),
            ({"headers": {"Content-Type": "application/x-www-form-urlencoded"}}, 400, "bad_query"),
            ({"json": ask}, 415, "bad_media_type"),
            ({"data": ask, "headers": {"Accept": "image/png"}}, 406, "bad_format"),
            ({"data": ask, "headers": {"Accept": "text/turtle"}}, 406, "bad_format"),
        ]:
            response = client.post(url, **request)
            assert (response.status_code, response.json()["error"]) == (status, error or "forbidden_query")
        for path in ("api/nothing", "api/fact?key=0", "api/records?key=x", "..%2Fserver.py"):
            assert client.get(served + path).status_code == 404
        assert client.get(f"{served}api/entity?key=%00").status_code == 400
        assert client.post(f"{served}api/summary").status_code == 405


def test_foreign_hosts_and_origins_are_refused(served):
    foreign = [{"Host": "example.org"}, {"Host": "localhost.example.org"}, {"Sec-Fetch-Site": "cross-site"}]
    foreign += [{"Origin": origin} for origin in ("null", "https://example.org", "http://127.0.0.1:1")]
    with httpx2.Client(base_url=served) as client:
        for path in ("sparql?query=ASK{}", "api/summary"):
            assert {client.get(path, headers=headers).status_code for headers in foreign} == {403}
            own = client.get(path, headers={"Origin": served.rstrip("/")})
            assert own.status_code == 200 and "default-src 'none'" in own.headers["Content-Security-Policy"]


def test_writers_go_on_during_a_query_which_is_stopped_and_leaves_no_lock(repo):
    repo.write(SHOP).build()
    with servers.explorer(repo) as url, httpx2.Client(base_url=url, timeout=60) as client:
        assert "shop/" in {node["name"] for node in client.get("api/map").json()["nodes"]}
        answers, slow = [], {"query": ENDLESS, "timeout": 1}
        asking = threading.Thread(target=lambda: answers.append(client.post("sparql", data=slow)))
        asking.start()
        repo.json("validate", "auth/hash.py", "depends_on", "bcrypt", "--by", "doc:README.md")
        assert client.get("api/map").json()["validated"] == 1
        asking.join()
        assert (answers[0].status_code, answers[0].json()["error"]) == (503, "query_timeout")
        with locked(str(repo.root / ".world-model"), "graph", 0):
            pass
        assert client.post("sparql", data={"query": "ASK { ?f wm:status wm:validated }"}).json()["boolean"]


def test_serve_needs_a_store_and_a_free_port(repo, model, served):
    assert repo.json("serve", code=3)["error"] == "store_missing"
    for port in (httpx2.URL(served).port, 70_000):
        assert model.json("serve", "--port", port, code=2)["error"] == "bad_port"


def test_a_fix_and_a_suspect_go_by_their_words_and_not_by_a_hash(repo):
    repo.write(
        {"a.py": "def f():\n    return 1\n", "test_a.py": "from a import f\ndef test_f(): assert f()\n"}
    )
    repo.commit()
    repo.edit("a.py", "1", "2").commit("Fix a total that was wrong")
    for _ in range(2):
        repo.spawn("run", "--coverage", "--", sys.executable, "-B", "-m", "pytest")
        repo.write({"a.py": "def f():\n    return 0\n"})
    repo.json("co-edits", "a.py")
    with servers.explorer(repo) as url:
        listed = [httpx2.get(f"{url}api/records?key={kind}").json() for kind in ("commit", "suspect")]
    assert [page["records"][0]["title"] for page in listed] == ["Fix a total that was wrong", "a.py::f"]
