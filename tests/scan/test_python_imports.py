import pytest

from tests.support import Repo

PROJECT = '[project]\nname = "{}"\n'
MAIN = 'if __name__ == "__main__":\n    pass\n'


def targets(repo, files, subject, predicate="imports"):
    repo.write(files)
    repo.build()
    return {target for source, target in repo.edges(predicate) if source == subject}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import shop.db.core", {"shop/db/core.py"}),
        ("import shop.db.core as c, shop.db", {"shop/db/core.py", "shop/db/__init__.py"}),
        ("from shop.db import core", {"shop/db/core.py"}),
        ("from shop.db import connect", {"shop/db/__init__.py"}),
        ("from shop.db import (\n  core,  # why\n  connect,\n)", {"shop/db/core.py", "shop/db/__init__.py"}),
        ("from ..db.core import *", {"shop/db/core.py"}),
        ("from . import forms", {"shop/web/forms.py"}),
        ("from .. import VERSION", {"shop/__init__.py"}),
        ("def f():\n    from shop.db import core", {"shop/db/core.py"}),
        ("from shop.db.fast import add", {"shop/db/fast.pyi"}),
        ("from shop.six.moves import range", {"shop/six.py"}),
        ("import shop.db.gone", set()),
        ("from .....db import core", set()),
        ("import forms", set()),
        ("# import shop.db\ntext = '''\nimport shop.db\n'''", set()),
    ],
)
def test_an_import_points_at_the_one_file_that_it_names(repo, code, expected):
    names = (
        "__init__.py six.py db/__init__.py db/core.py db/core.pyi db/fast.pyi web/__init__.py web/forms.py"
    )
    files = {f"shop/{name}": "" for name in names.split()} | {"shop/web/views.py": code}
    assert targets(repo, files, "shop/web/views.py") == expected


LAYOUTS = {
    "src": ({"src/shop/__init__.py": "", "tests/check.py": "import shop"}, "src/shop/__init__.py"),
    "no initialisers": ({"shop/db.py": "", "shop/loose/leak.py": "import shop.db"}, "shop/db.py"),
    "loose folder": (
        {"shop/__init__.py": "", "shop/db.py": "", "shop/loose/leak.py": "from shop import db"},
        "shop/db.py",
    ),
    "sibling": ({"tools/common.py": "", "tools/ship.py": "import common"}, "tools/common.py"),
    "script in a package": (
        {"shop/__init__.py": "", "shop/common.py": "", "shop/run.py": "import common\n" + MAIN},
        "shop/common.py",
    ),
    "script hides the standard library": (
        {"tools/random.py": "", "tools/roll": "#!/usr/bin/env python3\nimport random"},
        "tools/random.py",
    ),
    "test helper": ({"tests/factory.py": "", "tests/test_a.py": "import factory"}, "tests/factory.py"),
    "stated root": (
        {
            "pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["lib"]',
            "lib/core.py": "",
            "app/main.py": "import core",
        },
        "lib/core.py",
    ),
    "another project": (
        {
            "libs/pay/pyproject.toml": PROJECT.format("pay"),
            "libs/pay/src/pay/__init__.py": "",
            "api/pyproject.toml": PROJECT.format("api") + 'dependencies = ["pay"]',
            "api/main.py": "import pay",
        },
        "libs/pay/src/pay/__init__.py",
    ),
    "own project first": (
        {"a/setup.py": "", "a/app/__init__.py": "", "b/setup.py": "", "b/app/__init__.py": ""}
        | {"b/tests/check.py": "import app"},
        "b/app/__init__.py",
    ),
    "namespace across projects": (
        {"a/setup.py": "", "a/acme/pay/__init__.py": "", "b/setup.py": ""}
        | {"b/acme/web/views.py": "from acme import pay"},
        "a/acme/pay/__init__.py",
    ),
    "a well-known package's own code": (
        {"lib/yaml/__init__.py": "", "lib/yaml/nodes.py": "", "lib/yaml/load.py": "import yaml.nodes"},
        "lib/yaml/nodes.py",
    ),
    "namesake of the standard library": (
        {"shop/time/datetime.py": "", "shop/time/clock.py": "import datetime"},
        None,
    ),
    "namesake of a declared package": (
        {"requirements.txt": "redis", "shop/db/redis.py": "", "shop/db/cache.py": "import redis"},
        None,
    ),
    "a fixture": ({"tests/data/celery/__init__.py": "", "shop/jobs.py": "import celery"}, None),
    "a tie": (
        {"a/setup.py": "", "a/app/__init__.py": "", "b/setup.py": "", "b/app/__init__.py": ""}
        | {"tools/x.py": "import app"},
        None,
    ),
}


@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(repo, files, expected):
    assert targets(repo, files, list(files)[-1]) == ({expected} if expected else set())


@pytest.mark.parametrize(
    ("code", "declared", "expected"),
    [
        (
            "import os.path, tomllib, distutils, imp, compression.zstd\nfrom __future__ import annotations",
            "",
            "",
        ),
        (
            "import yaml\nfrom PIL import Image\nimport typing_extensions",
            "",
            "pyyaml pillow typing-extensions",
        ),
        ("import psycopg2.extras", "psycopg2-binary", "psycopg2-binary"),
        ("import frontmatter", "python-frontmatter", "python-frontmatter"),
        ("from google.cloud import storage\nimport google.protobuf.any", "", "google-cloud-storage protobuf"),
        ("import acme.core.models", "acme.core", "acme-core"),
        (
            "from flask import session\nimport arrow, redis",
            "Flask-Session\npyarrow\ndjango-redis",
            "flask arrow redis",
        ),
        ("import docker\nfrom docker.errors import NotFound", "", "docker"),
    ],
)
def test_outside_packages(repo, code, declared, expected):
    files = {"app.py": code, "requirements.txt": declared, "docker/compose.txt": ""}
    assert targets(repo, files, "app.py", "depends_on") == {f"pkg:pypi/{name}" for name in expected.split()}


def test_a_new_declaration_or_module_moves_the_imports_of_unchanged_files(repo):
    assert targets(repo, {"app.py": "import cv2, pay"}, "app.py", "depends_on") == {
        "pkg:pypi/opencv-python",
        "pkg:pypi/pay",
    }
    added = {"requirements.txt": "opencv-python-headless", "pay.py": ""}
    assert targets(repo, added, "app.py", "depends_on") == {"pkg:pypi/opencv-python-headless"}
    assert repo.edges("imports") == {("app.py", "pay.py")}


def test_only_what_cannot_be_settled_is_unresolved(repo):
    code = """
        import os
        from .gone import lost
        def f(thing):
            def local(): ...
            local(); print(len("a".strip())); os.getcwd()
            thing.go()
            lost()
    """
    assert repo.write({"app.py": code}).build()["unresolved"] == 3


def test_a_file_with_a_syntax_error_is_named_and_gives_the_rest(repo):
    code = """
        import lib
        class Cart:
            def broken(self)
                pass
            def add(self):
                lib.helper()
    """
    repo.write({"app.py": code, "lib.py": "def helper(): ...", "long.py": "import lib\na" + ".b()" * 2000})
    said = repo.kg("build")
    assert "app.py" in said.out + said.err and "syntax error" in said.out + said.err
    assert repo.edges("imports") == {("app.py", "lib.py"), ("long.py", "lib.py")}
    assert ("app.py", "app.py::add") not in repo.edges("provides")
    assert "lib.py::helper" in {target for _, target in repo.edges("calls")}


def test_a_root_that_is_a_package_imports_itself_by_its_folders_name(tmp_path):
    repo = Repo(tmp_path / "shop").write(
        {
            "__init__.py": "from shop.db import orders",
            "json.py": "",
            "yaml.py": "",
            "db/__init__.py": "",
            "db/orders.py": "def save(): ...",
            "app.py": "import json, yaml, shop\nfrom shop.db import orders\norders.save()",
        }
    )
    repo.build()
    assert repo.edges("imports") == {
        ("app.py", "__init__.py"),
        ("app.py", "db/orders.py"),
        ("__init__.py", "db/orders.py"),
    }
    assert repo.edges("calls") == {("app.py", "db/orders.py::save")}
    repo.write({"__init__.py": None}).build("--prune")
    assert repo.edges("imports") == {("app.py", "json.py"), ("app.py", "yaml.py")}


def test_a_module_named_after_its_package_does_not_hide_it_from_a_script(repo):
    script = "from shop import till\nif __name__ == '__main__': pass"
    repo.write({"shop/__init__.py": "", "shop/shop.py": "", "shop/till.py": "", "shop/__main__.py": script})
    repo.build()
    assert repo.edges("imports") == {("shop/__main__.py", "shop/till.py")}


def test_a_module_named_after_its_namespace_package_imports_from_it_and_holds_no_other_part(repo):
    repo.write({"src/shop/shop.py": "from shop.till import pay", "src/shop/till.py": ""})
    repo.write({"src/shop/cart.py": "from shop.core.money import Money"})
    repo.write({"lib/yaml/yaml.py": "import yaml.nodes", "lib/yaml/nodes.py": ""}).build()
    assert repo.edges("imports") == {("src/shop/shop.py", "src/shop/till.py")}
    assert ("lib/yaml/yaml.py", "pkg:pypi/pyyaml") in repo.edges("depends_on")


def test_a_module_named_after_its_namespace_package_does_not_hide_it(repo):
    repo.write({"src/shop/shop.py": "", "src/shop/till.py": "from shop.shop import Shop"})
    repo.write({"src/shop/cart.py": "from shop.till import pay"}).build()
    assert repo.edges("imports") == {
        ("src/shop/cart.py", "src/shop/till.py"),
        ("src/shop/till.py", "src/shop/shop.py"),
    }
