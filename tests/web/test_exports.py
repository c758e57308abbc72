"""The Markdown vault, the folders that exports go to, and the map's sums."""

import re

import pytest
from markdown_it import MarkdownIt

from kg.answers.architecture import Architecture
from kg.model.confidence import LIVE_STATUSES
from tests.shop import SHOP
from tests.web.hostile import FILE, NOTE

pytestmark = pytest.mark.xdist_group("explorer")
LINK = re.compile(r"\[\[([^|\]]*)\|([^\]]*)\]\]")


def vault_of(repo, folder):
    repo.json("export", "--format", "markdown", "-o", folder)
    return {p.relative_to(folder).as_posix(): p.read_text(encoding="utf-8") for p in folder.rglob("*.md")}


def test_every_link_of_the_vault_leads_to_a_note_and_text_stays_text(model, tmp_path):
    notes = vault_of(model, tmp_path / "vault")
    assert "✓ depends_on [[outside/pypi/bcrypt.md|pkg:pypi/bcrypt]]" in notes["code/auth/hash.py.md"]
    assert {target for text in notes.values() for target, _ in LINK.findall(text)} | {"index.md"} == set(
        notes
    )
    words = ""
    for text in notes.values():
        assert "[[" not in LINK.sub("", text)
        for block in MarkdownIt().parse(LINK.sub("", text)):
            assert not {token.type for token in (block, *(block.children or ()))} & {
                *("html_block", "html_inline", "image", "link_open")
            }
            words += "".join(token.content for token in block.children or ())
    assert NOTE in words and FILE in words


def test_names_that_a_file_system_would_confuse_get_notes_of_their_own(repo, tmp_path):
    repo.write(SHOP).build()
    things = ["Stripe", "stripe", "../../up", "a?b", "a*b", "con", "x" * 300, "pypi/bcrypt"]
    for thing in things:
        repo.json("map", "shop/mail.py", "--to", f"api/{thing}")
    notes = vault_of(repo, tmp_path / "vault")
    assert len({name.lower() for name in notes if name.startswith("outside/api/")}) == len(things)
    assert not any(re.search(r"[?*]|/con\.|/\.", name) for name in notes)


def test_an_export_replaces_its_own_files_and_no_others(repo, tmp_path):
    repo.write(SHOP).build()
    folder, outside = tmp_path / "vault", tmp_path / "outside.txt"
    note = repo.json("note", "Soon gone", "--about", "hash_pw")
    assert f"note/{note['id']}.md" in vault_of(repo, folder)
    (folder / "mine.md").write_text("mine")
    outside.write_text("mine")
    with (folder / ".kg-export").open("a") as manifest:
        manifest.write("\n../outside.txt")
    repo.json("export", "--format", "html", "-o", folder)
    assert [path.name for path in folder.rglob("*.md")] == ["mine.md"] and outside.exists()
    (folder / "index.md").write_text("mine")
    for target, error in ((folder, "not_empty"), ("shop", "not_empty"), ("README.md", "unwritable_file")):
        assert repo.json("export", "--format", "markdown", "-o", target, code=2)["error"] == error
    assert (folder / "index.md").read_text() == "mine" and (folder / "index.html").exists()
    assert repo.json("export", "--format", "html", code=2)["error"] == "bad_usage"


def test_the_parts_of_each_folder_add_up_to_it(model):
    with model.workspace() as workspace:
        state = workspace.store
        architecture = Architecture(state)
        levels = {place: architecture.level(state, place) for place in architecture.places()}
        assert all(levels[""][status] == state.tally()[status] for status in LIVE_STATUSES)
    for place in (place for place in levels if place[-1:] in ("", "/")):
        for count in (*LIVE_STATUSES, "files"):
            assert levels[place][count] == sum(node[count] for node in levels[place]["nodes"])
            assert all(levels[node["name"]][count] == node[count] for node in levels[place]["nodes"])
    arrows = {(edge["source"], edge["target"]) for edge in levels[""]["edges"]}
    assert arrows == {("shop/", "auth/"), ("tests/", "auth/")}
    assert [tie["name"] for tie in levels["auth/"]["needs"]["shown"]] == ["pkg:pypi/bcrypt"]
