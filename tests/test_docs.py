"""The docs' examples run, and their links and commands exist."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from kg.cli import parsing

import kg
from kg.operations.operation import Group
from kg.rules.book import sync_config_rules
from tests.shop import SHOP
from tests.web import servers

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
BLOCK = re.compile(r"(?:^`(\S+)`:\n)?^```(\w*)\n(.*?)^```", re.M | re.S)


def blocks(page, language):
    return [text for _, kind, text in BLOCK.findall(page.read_text(encoding="utf-8")) if kind == language]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def pattern_of(expected):
    lines = expected.splitlines()
    return "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in lines
    )


def commands_run(repo, page, **variables):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    repo.git("config", "user.name", "test")
    repo.git("config", "user.email", "test@example.org")
    ran = 0
    for name, language, text in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        if name:
            repo.write({name: text})
        for command, expected in re.findall(
            r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text * (language == "console"), re.M
        ):
            done = subprocess.run(
                command,
                shell=True,
                cwd=repo.root,
                env=environment | variables,
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, (command, done.stderr)
            assert re.fullmatch(pattern_of(expected), done.stdout), (command, done.stdout)
            ran += 1
    return ran


def test_the_tour(repo):
    assert commands_run(repo, "docs/tour.md") > 10


def test_the_readmes_output_is_the_tours():
    shown = [line for line in blocks(PAGES[0], "")[0].splitlines() if not line.startswith(("$ ", "kg: "))]
    assert shown
    assert set(shown) <= set("".join(blocks(ROOT / "docs/tour.md", "console")).splitlines())


def test_the_walk_for_rdf_users(repo, tmp_path_factory):
    with servers.oxigraph(tmp_path_factory.mktemp("store")) as url:
        assert commands_run(repo, "docs/rdf.md", STORE=url) > 10


def test_the_api_example(repo):
    (example,) = blocks(ROOT / "docs/api.md", "python")
    done = subprocess.run(
        [sys.executable, "-c", example], cwd=repo.write(SHOP).root, capture_output=True, text=True
    )
    assert done.stdout.splitlines()[:2] == ["validated 0.9 0.7", "auth/hash.py:10"]


def test_the_api_page_lists_every_public_method_and_only_attributes_that_exist(repo):
    methods, types = (ROOT / "docs/api.md").read_text(encoding="utf-8").split("| Type |")
    listed = {
        name for cell in re.findall(r"^\| (`.*?) \|", methods, re.M) for name in re.findall(r"`(\w+)", cell)
    }
    assert listed == {name for name in dir(kg.open(repo.root)) if not name.startswith("_")}
    for type_ in ("Fact", "Evidence", "Record"):
        (cell,) = re.findall(rf"^\| `{type_}` \| (.*)", types, re.M)
        assert set(re.findall(r"`(\w+)(?:\(\))?`", cell)) <= set(dir(getattr(kg, type_)))


def test_every_example_of_kg_toml_is_accepted(new_repo):
    examples = [
        text
        for page in PAGES
        for text in blocks(page, "toml")
        if re.search(r"^\[+(rule|verb|scan)\]", text, re.M)
    ]
    assert examples
    for example in examples:
        repo = new_repo().write({"kg.toml": example})
        repo.build()
        with repo.workspace() as workspace:
            sync_config_rules(workspace)


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`.*?`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors_of(linked), f"{target}#{anchor}"


@each_page
def test_commands_and_flags_exist(page):
    spans = re.findall(r"`kg ([a-z][^`]*)`", BLOCK.sub("", page.read_text(encoding="utf-8")))
    shell = "".join(blocks(page, "sh") + blocks(page, "console"))
    for line in spans + re.findall(r"^(?:\$ )?kg ([a-z].*)", shell, re.M):
        name, *rest = re.split(r" -- | # | \| | && ", line)[0].split()
        assert name in parsing.by_name(), line
        found = parsing.by_name()[name]
        members = [[one.name] for one in found.operations] if isinstance(found, Group) else [[]]
        usage = " ".join(parsing.parse([name, *member, "--help"]) for member in members)
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", " ".join(rest))) <= set(
            re.findall(r"--[a-z-]+", usage)
        ), line


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
