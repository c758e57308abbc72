"""Uses across the repositories that were pushed to a real outside store."""

import pytest

from tests.graph.support import rows
from tests.support import Repo
from tests.web import servers
from tests.web.test_rules_at_endpoint import ROUTES

LIBRARY = {
    "pyproject.toml": '[project]\nname = "Acme-Talk"\n',
    "src/talk/__init__.py": "from .utils import echo as say, Pen\nfrom .more import *\n",
    "src/talk/utils.py": "def _write():\n    pass\ndef echo():\n    _write()\nclass Pen:\n"
    "    def __init__(self):\n        pass\n    @staticmethod\n    def make():\n        pass\n",
    "src/talk/more.py": "def shout():\n    pass\n",
    "tests/test_own.py": "def helper():\n    pass\n",
    "js/package.json": '{"name": "talk", "main": "index.js"}',
    "js/index.js": "export default function wait() {}\nexport * from './lib/say.js'\n",
    "js/lib/say.js": "export function say() {}\n",
    "kg.toml": '[[verb]]\nname = "feeds"\ndomain = ["symbol"]\nrange = ["symbol"]\ninverse = "fedBy"\n',
}
APP = {
    "app.py": "import talk\nfrom talk.utils import echo\ndef run():\n    talk.say()\n    talk.say()\n"
    "def other():\n    echo()\n    talk.shout()\n    talk.Pen()\n    talk.Pen.make()\n",
    "package.json": '{"dependencies": {"talk": "1"}}',
    "web.js": "import wait, { say } from 'talk'\nimport * as deep from 'talk/lib/say'\n"
    "function go() {\n  say()\n  wait()\n  deep.say()\n}\n",
}
JOIN = """SELECT DISTINCT ?used {
    GRAPH ?library { ?symbol wm:name "src/talk/utils.py::echo" ; wm:publicName ?used }
    GRAPH ?repository { ?outside wm:name ?used } } ORDER BY ?used"""


@pytest.mark.parametrize("server", ROUTES)
def test_impact_lists_the_uses_in_other_repositories(server, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("KG_STORE_USER", "dba")  # a new Virtuoso database's own
    monkeypatch.setenv("KG_STORE_PASSWORD", "dba")
    library, app, other = (Repo(tmp_path_factory.mktemp("pushed") / name) for name in ("lib", "app", "other"))
    library.write(LIBRARY).commit()
    library.build()
    library.json("observe", "shout", "feeds", "_write")
    app.write(APP | {"notes.md": "It says so.\n"}).build()
    app.json("validate", "run", "uses", "talk.say", "--by", "doc:notes.md")
    other.write({"tool.py": "from talk.utils import echo\necho()\n"}).build()
    with getattr(servers, server)(tmp_path_factory.mktemp(server)) as url:
        store, endpoint = (f"{url}/{route}" for route in ROUTES[server])
        for repo in (library, app, other):
            repo.json("push", store)

        def uses(*arguments, key="repositories", repo=library):
            found = repo.json("impact", *arguments, "--endpoint", endpoint)[key]
            return [(use["repository"].rpartition(":")[2], use["location"], use["proved"]) for use in found]

        in_app = [("app", "app.py:4", True), ("app", "app.py:5", True), ("app", "app.py:7", False)]
        of_echo = [*in_app, ("other", "tool.py:2", False)]
        assert uses("echo") == uses("_write", key="repositories_indirect") == of_echo
        assert uses("_write") == []
        assert uses("talk.utils.echo", repo=other) == in_app
        for name, locations in {
            "shout": ["app.py:8"],
            "Pen.__init__": ["app.py:9"],
            "Pen.make": ["app.py:10"],
            "js/lib/say.js": ["web.js:4", "web.js:6"],
            "wait": ["web.js:5"],
        }.items():
            assert [location for _, location, _ in uses(name)] == locations
        text = library.kg("impact", "echo", "--endpoint", endpoint).out
        assert "Used in 2 of 2 other pushed repositories (4 uses, 2 proved):" in text
        assert "✓ app.py:4  run  (claimed)" in text
        assert "No Python or npm package" in library.kg("impact", "helper", "--endpoint", endpoint).out
        assert rows(library, JOIN, "--endpoint", endpoint) == [("talk.say",), ("talk.utils.echo",)]
        fed = "SELECT ?name { ?a wm:fedBy/wm:name ?name }"
        assert rows(library, fed, "--endpoint", endpoint) == [("src/talk/more.py::shout",)]
        library.write({"src/talk/more.py": ""})
        assert uses("--diff", "HEAD") == [("app", "app.py:8", False)]
