import pytest

from kg.checkout.text import Unreadable
from kg.scan import registry

REQUIREMENTS = """\
# requests
--index-url https://example.org/simple
Django >= 4.2, <5  # web
celery[redis]~=5.3; python_version > "3.8"
PyYAML==6.0 \\
    --hash=sha256:00
-e git+https://example.org/tools.git@v1#egg=Acme_Tools
pay @ https://example.org/pay.git
wheels/fast_math-1.2-py3-none-any.whl
"""

PYPROJECT = """\
[project]
name = "shop"
dependencies = [
    "httpx>=0.27",
    'rich',
]
[project.optional-dependencies]
fast = ["uvloop; os_name != 'nt'"]
[dependency-groups]
tests = ["pytest (>=8)", {include-group = "lint"}]
[build-system]
requires = ["hatchling"]
[tool.poetry.dependencies]
python = "^3.11"
boto3 = "^1.3"
lxml = {version = "5", optional = true}
numpy = [{version = "1", python = "<3.9"}, {version = "2", python = ">=3.9"}]
[tool.poetry.group.dev.dependencies]
httpx = "*"
"""

SETUP_CFG = """\
[options]
install_requires =
    attrs>=23  # why
    colorama; os_name == "nt"
[options.extras_require]
fast = uvloop
"""


def parse(path, text):
    return registry.load(registry.reader_for(path)).parse(path, text)


def rows(path, text):
    return [(row.name, row.version, row.scope, row.line) for row in parse(path, text).references]


def test_requirements():
    assert rows("requirements-dev.txt", REQUIREMENTS) == [
        ("Django", ">= 4.2, <5", "dev", 3),
        ("celery", "~=5.3", "dev", 4),
        ("PyYAML", "==6.0", "dev", 5),
        ("Acme_Tools", "git+https://example.org/tools.git@v1", "dev", 7),
        ("pay", "https://example.org/pay.git", "dev", 8),
        ("fast_math", "==1.2", "dev", 9),
    ]


def test_pyproject():
    assert rows("pyproject.toml", PYPROJECT) == [
        ("httpx", ">=0.27", "runtime", 4),
        ("rich", "", "runtime", 5),
        ("uvloop", "", "optional", 8),
        ("pytest", ">=8", "test", 10),
        ("hatchling", "", "build", 12),
        ("boto3", "^1.3", "runtime", 15),
        ("lxml", "5", "optional", 16),
        ("numpy", "1 || 2", "runtime", 17),
        ("httpx", "*", "dev", 19),
    ]


def test_setup_cfg():
    assert rows("setup.cfg", SETUP_CFG) == [
        ("attrs", ">=23", "runtime", 3),
        ("colorama", "", "runtime", 4),
        ("uvloop", "", "optional", 6),
    ]


def test_a_line_that_is_no_requirement_is_named_and_the_rest_is_read():
    parsed = parse("requirements.txt", "flask\ninstall these first\nrich")
    assert [row.name for row in parsed.references] == ["flask", "rich"]
    assert parsed.problem == "line 2 names no package"


@pytest.mark.parametrize(("path", "text"), [("pyproject.toml", "[project"), ("setup.cfg", "no section")])
def test_a_broken_manifest_is_refused(path, text):
    with pytest.raises(Unreadable, match=r"not (a )?valid"):
        parse(path, text)


def test_tables_of_the_wrong_shape_declare_nothing():
    text = "project = 1\ndependency-groups = [1]\n[tool.poetry]\npackages = 2\ngroup = {a = 3}"
    assert rows("pyproject.toml", text) == []


def test_files_and_local_projects_are_referenced_and_declarations_meet_imports(repo):
    repo.write(
        {
            "requirements/base.txt": "PyYAML\n-c constraints.txt",
            "requirements/constraints.txt": "urllib3<2",
            "requirements/test.txt": "-r base.txt\n-e ./libs/pay[fast]",
            "libs/pay/pyproject.toml": '[project]\nname = "acme-pay"',
            "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["Acme_Pay", "shop[all]"]',
            "app.py": "import yaml",
        }
    )
    repo.build()
    assert repo.edges("depends_on") == {
        ("requirements/base.txt", "pkg:pypi/pyyaml"),
        ("app.py", "pkg:pypi/pyyaml"),
    }
    assert repo.edges("references") == {
        ("requirements/base.txt", "requirements/constraints.txt"),
        ("requirements/test.txt", "requirements/base.txt"),
        ("requirements/test.txt", "libs/pay/pyproject.toml"),
        ("pyproject.toml", "libs/pay/pyproject.toml"),
    }


PIPFILE = """\
[[source]]
name = "mirror"
[requires]
python_version = "3.12"
[packages]
httpx = ">=0.27"  # rich
"zope.interface" = {version = "*", markers = "os_name == 'nt'"}
tools = {git = "https://example.org/tools.git", ref = "v1"}
[packages.celery]
extras = ["redis"]
[dev-packages]
pytest = "==8.3"
[docs]
sphinx = "*"
[scripts]
serve = "python app.py"
"""

SETUP_PY = """\
import sys
from setuptools import setup

NEEDS = ["forgotten"]
NEEDS = [
    "httpx>=0.27",  # "rich",
    "attrs" ">=23",
]
if sys.platform == "win32":
    NEEDS.append('colorama; os_name == "nt"')
EXTRAS = dict(fast=["uvloop"])
EXTRAS["xml"] = "lxml"
OPTIONS = {"setup_requires": ("cython",), "keywords": ["shop"]}

def unrelated():
    NEEDS = ["elsewhere"]

setup(
    tests_require='''
        pytest  # why
        httpx
    ''',
    install_requires=NEEDS + (["tomli"] if sys.version_info < (3, 11) else []),
    extras_require=EXTRAS,
    **OPTIONS,
)
"""


def declarations(repo):
    query = """SELECT ?name ?version ?scope {
        ?fact wm:declared true ; wm:scope ?scope ; rdf:object/wm:name ?name
        OPTIONAL { ?fact wm:version ?version } }"""
    return set(repo.kg("sparql", "--format", "csv", query).out.replace("pkg:pypi/", "").split()[1:])


def test_pipfile():
    assert rows("Pipfile", PIPFILE) == [
        ("httpx", ">=0.27", "runtime", 6),
        ("zope.interface", "*", "runtime", 7),
        ("tools", "https://example.org/tools.git", "runtime", 8),
        ("celery", "", "runtime", 9),
        ("pytest", "==8.3", "dev", 12),
        ("sphinx", "*", "docs", 14),
    ]


def test_setup_py(repo):
    repo.write({"setup.py": SETUP_PY}).build()
    assert declarations(repo) == {
        "httpx,>=0.27,runtime",
        "attrs,>=23,runtime",
        "colorama,,runtime",
        "tomli,,runtime",
        "uvloop,,optional",
        "lxml,,optional",
        "cython,,build",
        "pytest,,test",
    }
    assert repo.edges("provides") == {
        ("setup.py", f"setup.py::{name}") for name in ("unrelated", "OPTIONS", "NEEDS", "EXTRAS")
    }


@pytest.mark.parametrize(
    "computed",
    [
        "open('ran', 'w').read().split()",
        "[f'shop-{PART}']",
        "['shop' + '-core']",
        "[PART + PART]",
        "['shop%s' % PART]",
        "[name for name in ['shop'] if False]",
        "unknown",
    ],
)
def test_what_a_setup_script_computes_is_unresolved(repo, computed):
    script = f"import setuptools\nPART = 'core'\nsetuptools.setup(install_requires=['rich'] + {computed})"
    assert repo.write({"setup.py": script}).build()["unresolved"] >= 1
    assert declarations(repo) == {"rich,,runtime"}


def test_lists_that_hold_each_other_are_read_once(repo):
    doubling = "".join(f"n{i + 1} = n{i} + n{i}\n" for i in range(60))
    script = f"from setuptools import setup\nn0 = ['rich', n60]\n{doubling}setup(install_requires=n60)"
    repo.write({"setup.py": script}).build()
    assert declarations(repo) == {"rich,,runtime"}


def test_a_module_that_is_only_named_setup_declares_nothing(repo):
    repo.write({"shop/setup.py": "from .plugins import setup\nsetup(install_requires=['rich'])"}).build()
    assert declarations(repo) == set()


def test_a_package_that_a_setup_script_also_imports_is_declared(repo):
    script = "import numpy, setuptools\nsetuptools.setup(install_requires=['numpy>=2'])"
    repo.write({"setup.py": script}).build()
    assert declarations(repo) == {"numpy,>=2,runtime"}


def test_a_setup_script_names_its_project_and_its_import_root(repo):
    repo.write(
        {
            "pay/setup.py": "from setuptools import setup\nsetup(name='acme-pay', package_dir={'': 'code'})",
            "pay/code/cards.py": "",
            "pay/tests/test_cards.py": "import cards",
            "shop/requirements.txt": "acme-pay",
            "till/Pipfile": '[packages]\na1b2c3 = {path = "../pay", editable = true}',
        }
    ).build()
    assert repo.edges("imports") == {("pay/tests/test_cards.py", "pay/code/cards.py")}
    assert repo.edges("references") == {
        ("shop/requirements.txt", "pay/setup.py"),
        ("till/Pipfile", "pay/setup.py"),
    }
