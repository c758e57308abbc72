"""Operations files, and what all manifests share."""

import pytest

from kg.scan.manifests.declared import KeyLines
from tests.scan.snapshot import check_snapshot

BOMB = "apiVersion: v1\na0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
DEEP = "apiVersion: " + "[" * 10_000 + "]" * 10_000


def test_snapshot(repo):
    check_snapshot(repo, "operations")


def test_codeowners_last_match_wins(repo):
    owners = """
        *  @all  # everything
        *.md @writers docs@example.org
        /src/ @coders
        docs/* @editors
        /src/free
        my\\ notes/ @me
    """
    paths = [
        "a.txt",
        "x/a.md",
        "src/deep/a.md",
        "docs/a.txt",
        "docs/deep/a.txt",
        "src/free/a",
        "x/my notes/a",
    ]
    repo.write({".github/CODEOWNERS": owners, "docs/CODEOWNERS": "* @unused", **dict.fromkeys(paths, "")})
    repo.build()
    assert {edge for edge in repo.edges("owned_by") if "CODEOWNERS" not in edge[0]} == {
        ("a.txt", "@all"),
        ("x/a.md", "@writers"),
        ("x/a.md", "docs@example.org"),
        ("src/deep/a.md", "@coders"),
        ("docs/a.txt", "@editors"),
        ("docs/deep/a.txt", "@all"),
        ("x/my notes/a", "@me"),
    }


def test_each_gitlab_section_has_its_say_and_new_files_get_owners(repo):
    repo.write({"CODEOWNERS": "[Code] @coders\n*.py\n^[Safety][2]\nauth/ @guards\n"}).build()
    repo.write({"auth/a.py": ""}).build()
    assert repo.edges("owned_by") == {("auth/a.py", "@coders"), ("auth/a.py", "@guards")}


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("compose.yaml", BOMB, "aliases expand"),
        ("deploy/app.yaml", BOMB, "aliases expand"),
        ("Chart.yaml", DEEP, "nest"),
        ("composer.json", "[" * 10_000, "nested deeper"),
        ("composer.json", '{"require": ', "not valid JSON at line 1"),
        ("pubspec.yaml", "name: [", "not valid YAML"),
        ("pubspec.yaml", "just words", "not a YAML mapping"),
        ("Gemfile", "group :test do\n  gem (", "syntax error"),
        ("mix.exs", "defmodule A do\n  [{", "syntax error"),
    ],
    ids=lambda value: value[:16],
)
def test_a_broken_file_is_named_and_the_build_goes_on(repo, path, text, reason):
    [skipped] = repo.write({path: text, "Dockerfile": "FROM alpine"}).build()["skipped"]
    assert skipped["path"] == path
    assert reason in skipped["reason"]
    assert repo.edges("depends_on") == {("Dockerfile", "pkg:docker/alpine")}


def test_credentials_and_query_strings_are_never_stored(repo):
    url = "https://robot:fake-0000@git.example.org/acme/dns.git?token=fake-0000"
    repo.write(
        {
            "main.tf": f'module "a" {{\n source = "git::{url}"\n}}',
            "kustomization.yaml": f"resources: ['{url}']",
            ".gitlab-ci.yml": f"include: '{url}'\nimage: 'robot:fake-0000@host/image'",
            "Dockerfile": f"FROM {url}\nADD {url} /",
            "run.sh": f"source '{url}'\nTOKEN=fake-0000 ./ship.sh\ncurl {url} --key=fake-0000.x",
            "composer.json": f'{{"require": {{"a/b": "{url}"}}}}',
        }
    ).build()
    assert ("main.tf", "pkg:generic/git.example.org/acme/dns") in repo.edges("depends_on")
    assert not [
        file for file in (repo.root / ".world-model").rglob("*.*") if b"fake-0000" in file.read_bytes()
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(repo, encoding):
    files = {"Dockerfile": "# café\nFROM \\\n alpine\n", "Gemfile": "# café\ngem 'rack'\n"}
    repo.write({path: text.replace("\n", "\r\n").encode(encoding) for path, text in files.items()}).build()
    assert repo.edges("depends_on") == {("Dockerfile", "pkg:docker/alpine"), ("Gemfile", "pkg:gem/rack")}


def test_a_path_that_could_be_either_of_two_files_is_unresolved(repo):
    repo.write({"tools/run.sh": "cat notes.txt", "tools/notes.txt": "", "notes.txt": ""})
    assert repo.build()["unresolved"] == 1
    assert repo.edges("references") == set()


def test_variables_that_double_at_each_step_stop(repo):
    steps = range(1, 80)
    repo.write(
        {
            "Makefile": "V0 = ab\n"
            + "".join(f"V{n} = $(V{n - 1})$(V{n - 1})\n" for n in steps)
            + "include $(V79)",
            "a.sh": "V=ab\n" + "V=$V$V\n" * 80 + ". $V",
            "Dockerfile": "ARG V=ab\n" + "ARG V=$V$V\n" * 80 + "FROM $V",
        }
    )
    assert repo.build()["unresolved"] == 3


def test_only_a_dockerfile_is_read_as_one(repo):
    repo.write(
        {"dockerfile.py": "from os import path", "Dockerfile.md": "From here", "Dockerfile.dev": "FROM a"}
    )
    repo.build()
    assert repo.edges("depends_on") == {("Dockerfile.dev", "pkg:docker/a")}


def test_key_lines_pass_over_comments_and_earlier_sections():
    lines = KeyLines('serde = 1\n[dependencies]\n# serde\n[dependencies.serde]\nneeds = ["requests>=2"]')
    assert lines.line("dependencies", "serde") == 4
    assert lines.line("requests>=2") == 5
    assert lines.line("dependencies", "absent") == 2
