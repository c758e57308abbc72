"""Pushing to the Oxigraph server and to Virtuoso, and asking them."""

import base64
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx2
import pytest

from kg.graph import connection, push
from kg.graph.named_queries import named_queries
from tests.shop import SHOP
from tests.support import Repo
from tests.web import servers

pytestmark = pytest.mark.xdist_group("stores")
COUNT = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
NOTES = "SELECT ?text { ?note a wm:Note ; wm:text ?text }"
ODD = 'café ☃ 𝄞 "quoted" \\ <b>\nsecond line'
RULE = '{"from": ["auth"], "patterns": ["md5"]}'
DEAD_END = '{"observed_outcome": "Slower", "applicable_paths": ["auth/hash.py"]}'
BINDINGS = {"dependents": "name=hash_pw", "callers": "name=send_mail", "package-users": "package=bcrypt"}


class Outside(NamedTuple):
    store: str
    query: str
    login: dict


@pytest.fixture(scope="module")
def oxigraph(tmp_path_factory):
    with servers.oxigraph(tmp_path_factory.mktemp("oxigraph")) as url:
        yield Outside(f"{url}/store", f"{url}/query", {})


@pytest.fixture(scope="module")
def virtuoso(tmp_path_factory):
    with servers.virtuoso(tmp_path_factory.mktemp("virtuoso")) as url:
        login = {"KG_STORE_USER": "dba", "KG_STORE_PASSWORD": "dba"}  # a new database's own
        yield Outside(f"{url}/sparql-graph-crud-auth", f"{url}/sparql", login)


@pytest.fixture(params=["oxigraph", "virtuoso"])
def outside(request, monkeypatch):
    server = request.getfixturevalue(request.param)
    for name, value in server.login.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture(autouse=True)
def small_and_quick(monkeypatch):
    monkeypatch.setattr(push, "CHUNK_BYTES", 30_000)
    monkeypatch.setattr(connection, "PAUSES", (0, 0))


def built(folder, files=SHOP):
    repo = Repo(folder).write(files)
    repo.build()
    return repo


@pytest.fixture
def small(tmp_path):
    """It uses no package, and has a name that no other test's repository has."""
    return built(tmp_path / tmp_path.name, {"a.py": "import b\n", "b.py": ""})


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    carts = "class Cart: ...\nclass Basket(Cart): ...\ndef test_mail(): ...\n"
    shop = built(folder / "shop", {**SHOP, "requirements.txt": "requests\n", "carts.py": carts})
    shop.json("observe", "test_mail", "tests", "send_mail")
    shop.json("validate", "auth/hash.py", "depends_on", "bcrypt", "--by", "doc:README.md")
    shop.json("constraint", "pure", "--kind", "forbids", "--predicate", "uses", "--params", RULE)
    shop.json("dead-end", "capture", "-", stdin=DEAD_END)
    task = shop.json("task", "create", "Greet people")
    shop.json("task", "think", task["id"], "--type", "plan", "Say hello")
    shop.commit()
    shop.edit("shop/mail.py", "print(address)", "print('hello', address)").build()
    shop.write({"shop/greeting.py": ""}).commit()
    shop.json("co-edits", "shop/mail.py")
    shop.json("note", ODD, "--about", "hash_pw")
    return shop, built(
        folder / "till", {**SHOP, "requirements.txt": "bcrypt\nrich\n", "pin.py": "import yaml"}
    )


def rows(repo, *arguments):
    def plain(term):
        type_ = term.get("datatype", "").rpartition("#")[2]
        if type_ == "dateTime":
            return term["value"][:19]
        if type_ in ("boolean", "integer", "decimal", "double"):  # Virtuoso writes true as 1
            return float({"true": 1, "false": 0}.get(term["value"], term["value"]))
        return term["value"]

    solutions = repo.json("sparql", *arguments)["results"]["bindings"]
    return [{name: plain(term) for name, term in sorted(row.items())} for row in solutions]


def staging_graphs(outside):
    query = "SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } FILTER CONTAINS(STR(?g), 'staging') }"
    answer = httpx2.post(outside.query, data={"query": query}, headers={"Accept": "text/csv"})
    return answer.raise_for_status().text.split()[1:]


def test_two_repositories_each_get_their_local_answers(outside, pair):
    for repo in pair:
        pushed = repo.json("push", outside.store)
        assert rows(repo, COUNT, "--endpoint", outside.query) == [{"n": pushed["triples"]}]
    shop, till = pair
    for repo, names in ((shop, named_queries()), (till, ["unused-dependencies", "undeclared-dependencies"])):
        for name in names:
            asked = ["--named", name, *(["--bind", BINDINGS[name]] if name in BINDINGS else [])]
            there = rows(repo, *asked, "--endpoint", outside.query, "--repository", repo.root.name)
            assert sorted(there, key=str) == sorted(rows(repo, *asked), key=str), name
            assert there, name
    assert rows(shop, NOTES, "--endpoint", outside.query) == [{"text": ODD}]
    assert rows(till, NOTES, "--endpoint", outside.query) == []


def test_one_query_says_which_repositories_use_a_package_and_where_that_is_unproved(outside, pair, repo):
    for pushed in pair:
        pushed.json("push", outside.store)
    found = rows(repo, "--named", "package-users", "--bind", "package=bcrypt", "--endpoint", outside.query)
    uses = {(r["repository"].rpartition(":")[2], r["user"], r["status"].rpartition("#")[2]) for r in found}
    assert {
        ("shop", "auth/hash.py", "validated"),
        ("till", "auth/hash.py", "unverified"),
        ("till", "requirements.txt", "unverified"),
    } <= uses
    assert not repo.workspace().has_store


@pytest.mark.parametrize(
    "pattern",
    [
        "?a wm:importedBy ?b",
        "?a wm:dependency ?b",
        "?a wm:relation ?b",
        "?b wm:name 'auth/hash.py' . ?a wm:codeDependency+ ?b",
    ],
)
def test_groups_of_verbs_and_inverses_answer_as_they_do_locally(outside, pair, pattern):
    shop, query = pair[0], f"SELECT DISTINCT ?a ?b {{ {pattern} }} ORDER BY STR(?a) STR(?b)"
    shop.json("push", outside.store)
    there = rows(shop, query, "--endpoint", outside.query)
    assert there and there == rows(shop, query)


def test_a_linked_worktree_pushes_to_the_graph_of_its_main_checkout(oxigraph, small, tmp_path):
    small.commit()
    small.git("worktree", "add", "-q", str(tmp_path / "feature"))
    linked = Repo(tmp_path / "feature", git=False)
    linked.build()
    assert linked.json("push", oxigraph.store)["graph"] == small.json("push", oxigraph.store)["graph"]


def test_only_a_changed_model_is_sent_and_it_replaces_the_old(outside, small):
    first = small.kg("push", outside.store, "--json")
    assert first.json["sent"] and first.err.count("Sent ") > 1
    assert small.json("push", outside.store) == {**first.json, "sent": False}
    small.write({"a.py": ""}).build("--prune")
    assert small.json("push", outside.store)["sent"]
    assert rows(small, "SELECT * { ?a wm:imports ?b }", "--endpoint", outside.query) == []


@pytest.mark.parametrize("fault", ["killed", "lost"])
def test_a_push_cut_off_half_way_leaves_the_old_graph(outside, small, monkeypatch, fault):
    old = small.json("push", outside.store)
    small.json("note", fault)
    add, calls = push._Target.add, []

    def failing(target, graph, triples):
        calls.append(graph)
        if len(calls) == 3 and fault == "killed":
            raise KeyboardInterrupt
        if len(calls) != 3:
            add(target, graph, triples)

    with monkeypatch.context() as patch:
        patch.setattr(push._Target, "add", failing)
        if fault == "killed":  # with no chance to clean up
            patch.setattr(push._Target, "drop", lambda target, graph, retry=False: None)
        cut = small.kg("push", outside.store)
    assert cut.code == 130 if fault == "killed" else "push_incomplete" in cut.err
    assert len(staging_graphs(outside)) == (fault == "killed")
    assert rows(small, COUNT, "--endpoint", outside.query) == [{"n": old["triples"]}]
    assert {"text": fault} not in rows(small, NOTES, "--endpoint", outside.query, "--repository", "all")

    monkeypatch.setattr(push, "_ABANDONED_SECONDS", -5)
    small.json("push", outside.store)
    assert rows(small, NOTES, "--endpoint", outside.query) == [{"text": fault}]
    assert staging_graphs(outside) == []


def test_a_wrong_digest_password_is_refused(virtuoso, small, monkeypatch):
    monkeypatch.setenv("KG_STORE_USER", "dba")
    monkeypatch.setenv("KG_STORE_PASSWORD", "fake-0000")
    assert small.json("push", virtuoso.store, code=2)["error"] == "remote_denied"


@contextmanager
def gateway(behind, intercept):
    """A proxy. `intercept(request, forward)` gives a status and headers, or None to pass the request on."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers["Content-Length"]))
            headers = {name: self.headers[name] for name in ("Content-Type", "Accept")}

            def forward():
                url = behind.store.removesuffix("/store") + self.path
                return httpx2.request(self.command, url, content=self.body, headers=headers)

            if own := intercept(self, forward):
                answer = httpx2.Response(own[0], text=str(self.headers))
            else:
                answer = forward()
            self.send_response(answer.status_code)
            for name, value in (own[1] if own else {}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.content)

        def do_PUT(self):
            self.do_POST()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/store"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("login", "header"),
    [
        ({"KG_STORE_TOKEN": "fake-0000"}, "Bearer fake-0000"),
        (
            {"KG_STORE_USER": "ada", "KG_STORE_PASSWORD": "fake-0000"},
            f"Basic {base64.b64encode(b'ada:fake-0000').decode()}",
        ),
    ],
)
def test_credentials_are_sent_and_never_shown_or_kept(oxigraph, small, monkeypatch, login, header):
    failures = [503, 502]

    def intercept(request, forward):
        if request.headers["Authorization"] != header:
            return 401, {"WWW-Authenticate": 'Basic realm="store"'}
        return (failures.pop(), {}) if failures and "graph=" in request.path else None

    with gateway(oxigraph, intercept) as url:
        assert small.json("push", url, code=2)["error"] == "remote_denied"
        for name, value in login.items():
            monkeypatch.setenv(name, value)
        pushed = small.kg("push", url)
    assert pushed.code == 0 and pushed.err.count("Trying again") == 2 and "***" in pushed.err
    kept = b"".join(path.read_bytes() for path in small.root.rglob("*") if path.is_file())
    for secret in ("fake-0000", header.partition(" ")[2]):
        assert secret not in pushed.out + pushed.err and secret.encode() not in kept


def test_a_strict_store_takes_a_push(oxigraph, small, monkeypatch):
    """It forbids strangers with no challenge, appends only to a graph it has, and fails one update."""
    monkeypatch.setenv("KG_STORE_USER", "ada")
    monkeypatch.setenv("KG_STORE_PASSWORD", "fake-0000")
    graphs, failures = set(), [503]

    def intercept(request, forward):
        if "Authorization" not in request.headers:
            return 403, {}
        if request.command == "PUT":
            graphs.add(request.path)
        if "graph=" in request.path and request.path not in graphs:
            return 404, {}
        return (failures.pop(), {}) if failures and request.path == "/update" else None

    with gateway(oxigraph, intercept) as url:
        pushed = small.json("push", url)
    assert rows(small, COUNT, "--endpoint", oxigraph.query) == [{"n": pushed["triples"]}]


def test_updates_go_to_the_given_endpoint_if_the_usual_address_takes_none(oxigraph, small):
    def intercept(request, forward):
        if request.path == "/update":
            return 404, {}
        if request.path == "/both":
            request.path = "/update" if request.body.startswith(b"update=") else "/query"
        return None

    with gateway(oxigraph, intercept) as url:
        assert "--update" in small.json("push", url, code=2)["detail"]
        assert small.json("push", url, "--endpoint", url.replace("/store", "/both"))["sent"]


def test_no_redirect_is_followed(oxigraph, small, monkeypatch):
    monkeypatch.setenv("KG_STORE_TOKEN", "fake-0000")
    reached = []
    with (
        gateway(oxigraph, lambda request, forward: reached.append(request)) as other,
        gateway(oxigraph, lambda request, forward: (307, {"Location": other})) as url,
    ):
        assert small.json("push", url, code=2)["error"] == "remote_redirect"
        assert small.json("sparql", "ASK {}", "--endpoint", url, code=2)["error"] == "remote_redirect"
    assert not reached


def test_a_swap_whose_answer_is_lost_is_checked_and_not_repeated(oxigraph, small):
    moves = []

    def intercept(request, forward):
        if request.body.startswith(b"update=MOVE"):
            moves.append(forward())
            return 504, {}
        return None

    with gateway(oxigraph, intercept) as url:
        pushed = small.json("push", url)
    assert len(moves) == 1
    assert rows(small, COUNT, "--endpoint", oxigraph.query) == [{"n": pushed["triples"]}]


def test_bad_requests_are_refused_with_their_cause(oxigraph, small):
    no_updates = small.kg("push", oxigraph.store, "--update", oxigraph.query)
    assert no_updates.code == 2 and "Sent" not in no_updates.err
    small.json("push", oxigraph.store)
    ask = ["sparql", "--endpoint", oxigraph.query]
    for arguments, error in [
        (["push", "store.ttl"], "bad_url"),
        (["push", oxigraph.store.replace("//", "//ada:fake-0000@")], "bad_url"),
        (["push", oxigraph.query + "/nothing"], "remote_refused"),
        (["push", oxigraph.store, "--endpoint", oxigraph.query + "/nothing"], "remote_refused"),
        ([*ask, "DROP ALL"], "forbidden_query"),
        ([*ask, "ASK {}", "--repository", "nothing"], "unknown_name"),
        ([*ask, "--named", "callers", "--bind", 'name=x" }'], "unknown_name"),
        (["sparql", "ASK {}", "--repository", "all"], "bad_usage"),
    ]:
        refusal = small.json(*arguments, code=2)
        assert refusal["error"] == error and "fake-0000" not in refusal["detail"]
    with gateway(oxigraph, lambda request, forward: (200, {})) as url:
        assert "no SPARQL result" in small.json("push", url, code=2)["detail"]
    assert small.json("push", url, code=3)["error"] == "remote_unreachable"
