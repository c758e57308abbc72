import json
import re
import subprocess
import textwrap

import pytest

from kg.model.patterns import Patterns
from kg.rules.adopt.conversion import Inconvertible
from kg.rules.adopt.regex_globs import globs_for
from tests.rules.support import IMPORTS_DB, SHOP, TEXT, violations
from tests.support import need_program

INI = """\
[importlinter]
root_package = shop

[importlinter:contract:low]
name = Helpers stay low
type = forbidden  # directly or not
source_modules = shop.utils
forbidden_modules =
    shop.db
ignore_imports =
    shop.utils.old -> shop.db.*

[importlinter:contract:layers]
name = Layers
type = layers
layers =
    (shop.web)
    shop.service | shop.plain
    shop.db

[importlinter:contract:own]
name = Home-made
type = own_type
"""


def broken(repo):
    return sorted({found["rule"] for found in violations(repo)})


def adopt_contract(repo, lines):
    text = "[tool.importlinter]\nroot_packages = ['shop']\n[[tool.importlinter.contracts]]\nname = 'c'\n"
    return repo.write({"pyproject.toml": text + textwrap.dedent(lines)}).json("adopt", "pyproject.toml")


@pytest.mark.parametrize(
    "saved", [INI.encode(), b"\xef\xbb\xbf" + INI.replace("\n", "\r\n").encode(), INI.encode("utf-16")]
)
def test_an_ini_file_is_converted_however_it_was_saved(repo, saved):
    files = SHOP | {"shop/utils/old.py": IMPORTS_DB}
    repo.write({f"src/{name}": text for name, text in files.items()} | {".importlinter": saved})
    adopted = repo.json("adopt", ".importlinter")
    assert [rule["name"] for rule in adopted["rules"]] == ["Helpers stay low", "Layers", "Layers (siblings)"]
    assert [item["name"] for item in adopted["not_converted"]] == ["Home-made"]
    assert broken(repo) == []
    repo.write({f"src/{TEXT}": "import shop.service\n", "src/shop/plain.py": "import shop.service\n"})
    assert broken(repo) == ["Helpers stay low", "Layers (siblings)"]


def test_adopting_twice_changes_nothing_and_keeps_what_was_there(repo):
    own = '# ours\n[[rule]]\nname = "Layers"\nkind = "acyclic"\n'
    repo.write(SHOP | {"shop/utils/old.py": "", ".importlinter": INI, "kg.toml": own}).json(
        "adopt", ".importlinter"
    )
    first = (repo.root / "kg.toml").read_text()
    again = repo.json("adopt", ".importlinter")
    assert (repo.root / "kg.toml").read_text() == first
    assert first.startswith(own)
    assert again["rules"] == []
    assert "Layers" in [item["name"] for item in again["not_converted"]]


FORBIDDEN = "type = 'forbidden'\nsource_modules = [{!r}]\nforbidden_modules = [{!r}]\n".format


@pytest.mark.parametrize(
    ("contract", "kept", "breaking"),
    [
        (
            FORBIDDEN("shop.utils", "shop.db") + "allow_indirect_imports = true",
            {TEXT: "import shop.service"},
            {TEXT: IMPORTS_DB},
        ),
        (
            FORBIDDEN("shop.utils", "shop.db") + "as_packages = false",
            {TEXT: "import shop.db"},
            {"shop/utils/__init__.py": "import shop.db"},
        ),
        (
            FORBIDDEN("shop.utils.*", "shop.db"),
            {"shop/utils/__init__.py": IMPORTS_DB},
            {"shop/utils/later.py": IMPORTS_DB},
        ),
        (
            FORBIDDEN("shop", "shop.utils"),
            {"shop/utils/__init__.py": "import shop.utils.text"},
            {"shop/plain.py": "import shop.utils"},
        ),
        (
            FORBIDDEN("shop.utils", "shop"),
            {"shop/utils/__init__.py": "import shop.utils.text"},
            {TEXT: "import shop.plain"},
        ),
        (FORBIDDEN("shop.utils", "yaml"), {"shop/plain.py": "import yaml"}, {TEXT: "import shop.plain"}),
        (
            FORBIDDEN("shop.utils", "subprocess"),
            {"shop/plain.py": "import subprocess\nsubprocess.run([])"},
            {TEXT: "from subprocess import PIPE"},
        ),
        (
            "type = 'layers'\ncontainers = ['shop']\nlayers = ['service : plain', 'db']",
            {"shop/plain.py": "import shop.service"},
            {"shop/db/users.py": "import shop.plain"},
        ),
        (
            "type = 'independence'\nmodules = ['shop.db', 'shop.utils']",
            {"shop/db/users.py": IMPORTS_DB},
            {TEXT: "import shop.service"},
        ),
        (
            "type = 'acyclic_siblings'\nancestors = ['shop']\nskip_descendants = ['shop.utils']",
            {TEXT: "import shop.utils.other", "shop/utils/other.py": "import shop.utils.text"},
            {"shop/db/a.py": "import shop.utils.text", "shop/utils/b.py": "import shop.db.users"},
        ),
        (
            "type = 'acyclic_siblings'\nancestors = ['shop']\ndepth = 0",
            {"shop/db/a.py": "import shop.db.b", "shop/db/b.py": "import shop.db.a"},
            {"shop/db/a.py": "import shop.service"},
        ),
    ],
)
def test_each_option_keeps_its_meaning(repo, contract, kept, breaking):
    assert adopt_contract(repo.write(SHOP), contract)["not_converted"] == []
    assert broken(repo.write(kept)) == []
    assert [name.removesuffix(" (shop.*)") for name in broken(repo.write(breaking))] == ["c"]


def test_an_exhaustive_contract_finds_a_module_in_no_layer(repo):
    contract = "type = 'layers'\ncontainers = ['shop']\nlayers = ['(web)', 'service | plain', 'db']\n"
    adopted = adopt_contract(repo.write(SHOP), contract + "exhaustive = true\nexhaustive_ignores = ['utils']")
    assert adopted["not_converted"] == []
    assert broken(repo.write({"shop/web.py": "X = 1", "shop/db/more.py": "X = 1"})) == []
    assert broken(repo.write({"shop/stray/one.py": "X = 1"})) == ["c (exhaustive)"]


def test_a_contract_on_a_missing_module_is_named_and_not_written(repo):
    adopted = adopt_contract(repo.write(SHOP), FORBIDDEN("shop.utils", "shop.bd"))
    assert adopted["rules"] == []
    assert "shop.bd" in adopted["not_converted"][0]["reason"]


def test_dependency_cruiser_path_rules(repo):
    rules = [
        {
            "name": "ui",
            "severity": "error",
            "from": {"path": "^src/ui/", "pathNot": r"\.spec\.[jt]s$"},
            "to": {"path": "^src/(db|io)/"},
        },
        {"name": "no-lodash", "from": {}, "to": {"path": "node_modules/lodash/"}},
        {"name": "cycles", "severity": "info", "from": {}, "to": {"circular": True}},
        {"name": "orphans", "from": {"orphan": True}, "to": {}},
        {"name": "peers", "from": {"path": "^src/(ui|db)/"}, "to": {"path": "^src/", "pathNot": "^src/$1/"}},
    ]
    imports = "import { a } from '../db/a';\nimport _ from 'lodash';\na(_);\n"
    files = {"src/db/a.ts": "export function a(x) {}\n", "src/ui/b.ts": imports, "src/ui/b.spec.ts": imports}
    repo.write(files | {"cruiser.json": "// ours\n" + json.dumps({"forbidden": rules})})
    adopted = repo.json("adopt", "cruiser.json")
    assert [item["name"] for item in adopted["not_converted"]] == ["orphans", "peers"]
    assert [(found["rule"], found["severity"], found["location"]) for found in violations(repo)] == [
        ("ui", "violation", "src/ui/b.ts:1"),
        ("no-lodash", "warning", "src/ui/b.spec.ts:2"),
        ("no-lodash", "warning", "src/ui/b.ts:2"),
    ]


@pytest.mark.parametrize(
    ("source", "target", "options", "lines"),
    [
        ({"path": "^src/([^/]+)/.+"}, {"path": "^src/", "pathNot": ["^src/$1/"]}, {}, [2]),
        ({}, {"path": "node_modules"}, {}, [3]),
        ({"path": "^src/ui"}, {"pathNot": "^src/ui"}, {}, [2, 3]),
        ({"path": "^src/ui"}, {"pathNot": ["^src/ui", "^node_modules"]}, {}, [2]),
        ({"path": "^src/ui"}, {"pathNot": "^src/ui"}, {"includeOnly": "^src"}, [2]),
        ({}, {"dependencyTypes": ["npm"]}, {}, [3]),
        ({}, {"dependencyTypes": ["local"], "path": "^src/db"}, {}, [2]),
        ({}, {"dependencyTypesNot": ["local"]}, {}, [3]),
        ({}, {"dependencyTypesNot": ["npm", "dynamic-import"]}, {}, [1, 2]),
    ],
)
def test_dependency_cruiser_rules_on_sibling_folders_and_on_packages(repo, source, target, options, lines):
    files = {
        "package.json": '{"dependencies": {"lodash": "4"}}',
        "src/db/a.js": "",
        "src/ui/own.js": "",
        "src/ui/b.js": "import './own';\nimport '../db/a';\nimport 'lodash';\n",
        "cruiser.json": json.dumps({"forbidden": [{"from": source, "to": target}], "options": options}),
    }
    assert repo.write(files).json("adopt", "cruiser.json")["not_converted"] == []
    assert [found["location"] for found in violations(repo)] == [f"src/ui/b.js:{line}" for line in lines]


@pytest.mark.parametrize(
    "regex",
    [
        "^src",
        "^src/",
        "^src/ui",
        "ui",
        "ui/",
        "/ui/",
        r"\.spec\.tsx?$",
        r"^src/[^/]+/index\.ts$",
        r"(^|/)test/",
        r"^(?:lib|src)/.*\.js$",
        r"^a\.ts$",
    ],
)
def test_globs_cover_the_paths_that_their_regex_matches(regex):
    paths = """a.ts src/a.ts src2/a.js lib/src/a.js src/ui/index.ts src/ui/x/index.ts src/uikit/a.spec.tsx
        ui/a.ts gui/a.spec.ts test/a.ts lib/test/a.js lib/contest/a.js lib/a.ts"""
    globs = Patterns(
        globs_for(regex), lambda text: any(f"{path}/".startswith(f"{text}/") for path in paths.split())
    )
    assert list(filter(globs.covers, paths.split())) == [
        path for path in paths.split() if re.search(regex, path)
    ]


@pytest.mark.parametrize("regex", ["^(?!src)", r"\d+", "a{2}", "(a", "a)", "(a|b)" * 20, "(" * 5000])
def test_a_regex_that_no_glob_can_say_is_refused(regex):
    with pytest.raises(Inconvertible):
        globs_for(regex)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (".importlinter", "[importlinter]\nroot_package = shop\nnonsense\n", "line 3"),
        ("a.toml", "[tool.importlinter]\nroot_package = \n", "line 2"),
        ("a.json", '{\n"forbidden": [}', "line 2"),
        ("a.json", "[]", "no `forbidden`"),
        ("setup.cfg", "[metadata]\n", "no `root_package`"),
        ("a.cjs", "module.exports = {}", "runs no code"),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(repo, name, text, said):
    assert said in repo.write({name: text}).json("adopt", name, code=2)["detail"]
    assert not (repo.root / "kg.toml").exists()


def test_dependency_types_follow_package_json(repo):
    rules = [
        {
            "name": "dev",
            "from": {"path": "^src"},
            "to": {"dependencyTypes": ["npm-dev"], "pathNot": "node_modules/b/"},
        },
        {"name": "missing", "from": {}, "to": {"dependencyTypes": ["npm-no-pkg", "npm-unknown"]}},
        {"name": "core", "from": {}, "to": {"dependencyTypes": ["core"], "path": "^(punycode|sys)$"}},
        {"name": "old", "from": {}, "to": {"dependencyTypes": ["deprecated"]}},
    ]
    files = {
        "package.json": '{"dependencies": {"run": "1"}, "devDependencies": {"@dev/a": "1", "b": "1"}}',
        "src/a.js": "".join(f"import '{name}';\n" for name in ("run", "@dev/a", "b", "c", "fs", "punycode")),
        "cruiser.json": json.dumps({"forbidden": rules}),
    }
    assert [one["name"] for one in repo.write(files).json("adopt", "cruiser.json")["not_converted"]] == [
        "old"
    ]
    assert [(found["rule"], found["location"]) for found in violations(repo)] == [
        ("dev", "src/a.js:2"),
        ("missing", "src/a.js:4"),
        ("core", "src/a.js:6"),
    ]


@pytest.mark.parametrize(("options", "files"), [({}, ["b"]), ({"tsPreCompilationDeps": True}, ["a", "b"])])
def test_an_import_that_is_used_only_as_a_type_counts_as_it_did(repo, options, files):
    rule = {"name": "pure", "from": {"path": "^src/domain"}, "to": {"path": "^src/store"}}
    imports = 'import { Item as I } from "../store/item";\n'
    repo.write(
        {
            "src/store/item.ts": "export class Item {}\n",
            "src/domain/a.ts": f"{imports}export function id(item: I, of: typeof I) {{}}\n",
            "src/domain/b.ts": f"{imports}export const one: I = new I();\n",
            "cruiser.json": json.dumps({"forbidden": [rule], "options": options}),
        }
    ).json("adopt", "cruiser.json")
    assert [found["location"] for found in violations(repo)] == [f"src/domain/{name}.ts:1" for name in files]


@pytest.mark.parametrize(("name", "start"), [("it's.cjs", "module.exports ="), ("a.mjs", "export default")])
def test_the_command_for_a_config_in_javascript_works(repo, name, start):
    need_program("node")
    repo.write({name: f"{start} {{ forbidden: [{{ name: 'x', from: {{}}, to: {{ circular: true }} }}] }};"})
    command = repo.json("adopt", name, code=2)["detail"].partition("it: ")[2].partition(" && ")[0]
    subprocess.run(command, shell=True, cwd=repo.root, check=True)
    assert [rule["name"] for rule in repo.json("adopt", f"{name[:-4]}.json")["rules"]] == ["x"]


def test_a_null_comment_is_no_message(repo):
    rule = '{"name": "loops", "comment": null, "from": {}, "to": {"circular": true}}'
    repo.write({"a.js": "", "d.json": f'{{"forbidden": [{rule}]}}'}).json("adopt", "d.json")
    written = (repo.root / "kg.toml").read_text()
    assert "loops" in written and "message" not in written
