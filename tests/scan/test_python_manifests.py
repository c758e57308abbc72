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
