"""The product as a user gets it: installed from a wheel or a git URL, and run outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.shop import SHOP
from tests.support import Repo
from tests.test_docs import commands_run

ROOT = Path(__file__).parent.parent
SOURCES = ("kg", "cli", "ontology", "shapes", "queries")


def pip(*arguments):
    command = [sys.executable, "-m", "pip", "--quiet", *arguments]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    copy = Repo(tmp_path_factory.mktemp("source"))
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, copy.root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy.root)
    copy.commit()
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-deps", "--no-build-isolation", "-w", folder, f"git+{source.root.as_uri()}")
    return next(folder.glob("*.whl"))


def test_the_wheel_carries_every_file_and_claims_only_the_name_kg(source, wheel):
    packed = set(zipfile.ZipFile(wheel).namelist())
    tracked = source.git("ls-files", *SOURCES).splitlines()
    assert {name if name.startswith("kg/") else f"kg/{name}" for name in tracked} <= packed
    assert {name.partition("/")[0] for name in packed if ".dist-info/" not in name} == {"kg"}


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    venv = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip("--python", venv / "bin/python", "install", "--no-deps", wheel)
    # It borrows the dependencies. A plain path entry does not bring the editable kg with it.
    libraries = {entry for entry in sys.path if entry.endswith("site-packages")}
    site = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    (site / "dependencies.pth").write_text("\n".join(libraries))
    return venv


def test_installed_kg_runs_the_tour(venv, repo):
    path = f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}"
    assert commands_run(repo, "docs/tour.md", PATH=path) > 10
    assert str(venv) in (repo.root / ".claude/settings.local.json").read_text()


def test_installed_kg_runs_outside_the_checkout(venv, repo):
    repo.write(
        {**SHOP, "kg/__init__.py": "raise SystemExit('the repository ran')", "json.py": "raise SystemExit(9)"}
    )

    def kg(*arguments):
        done = subprocess.run([venv / "bin/kg", *arguments], cwd=repo.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "8 files" in kg("build")
    assert "shop/signup.py" in kg("sparql", "--named", "dependents", "--bind", "name=shop/mail.py")
    assert "auth/hash.py::hash_pw" in kg("export")
    kg("validate")
    kg("--help")
