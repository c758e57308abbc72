"""Rules on the repositories that were pushed to a real outside store."""

import random

import httpx2
import pytest

from tests.rules import random_rules
from tests.rules.support import config
from tests.rules.test_queries import assert_rows_agree, checked
from tests.support import Repo
from tests.web import servers

ROUTES = {"oxigraph": ("store", "query"), "virtuoso": ("sparql-graph-crud-auth", "sparql")}


def essentials(violations):
    return {(found["rule"], found["id"], found["location"], tuple(found["chain"])) for found in violations}


@pytest.mark.parametrize("server", ROUTES)
def test_printed_queries_and_check_run_on_an_outside_store(server, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("KG_STORE_USER", "dba")  # a new Virtuoso database's own
    monkeypatch.setenv("KG_STORE_PASSWORD", "dba")
    chance = random.Random(0)
    rules = random_rules.rules(chance, 2)
    repos = {
        f"urn:world-model:repository:{name}": Repo(tmp_path_factory.mktemp("pushed") / name)
        for name in ("one", "two")
    }
    with getattr(servers, server)(tmp_path_factory.mktemp(server)) as url:
        store, endpoint = (f"{url}/{route}" for route in ROUTES[server])
        for repo in repos.values():
            repo.write(random_rules.code(chance) | config(*rules)).build()
            repo.json("observe", "c/m0.py", "imports", "a/m1.py")
            repo.json("push", store)
        graph, repo = next(iter(repos.items()))
        for table in rules:
            fields = {"query": repo.kg("rules", "--sparql", table["name"]).out, "default-graph-uri": graph}
            answer = httpx2.post(endpoint, data=fields, headers={"Accept": "application/sparql-results+json"})
            assert answer.status_code == 200, (table, answer.text[:400])
            rows = answer.json()["results"]["bindings"]
            assert_rows_agree(
                repo, table, {(r["subject"]["value"], r.get("object", {}).get("value")) for r in rows}
            )
        everywhere = checked(repo, "--endpoint", endpoint)
        for graph, repo in repos.items():
            pushed = [found for found in everywhere if found["repository"] == graph]
            assert essentials(pushed) == essentials(checked(repo, "--engine", "native")) != set()
