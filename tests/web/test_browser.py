"""Each view in Chromium, served and exported."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import need_program
from tests.web.hostile import FILE, NOTE, TITLE

pytestmark = pytest.mark.xdist_group("explorer")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Cytoscape.js keeps its instance on the container.
GRAPH = "document.querySelector('.canvas')._cyreg.cy"
only_served = pytest.mark.parametrize("site", ["served"], indirect=True)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = need_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS).new_context()


@pytest.fixture(scope="session")
def exported(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    model.json("export", "--format", "html", "-o", folder)
    return (folder / "index.html").as_uri()


@pytest.fixture(params=["served", "exported"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def page(browser, site):
    """Any script error, breach of the page's policy, dialog or outside request fails the test."""
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda m: m.text.startswith("Failed to load resource") or problems.append(m.text))
    page.on("request", lambda r: r.url.startswith(site.rpartition("/")[0]) or problems.append(r.url))
    page.goto(site)
    expect(page.locator("h1")).to_have_text("shop")
    yield page
    page.close()
    assert not problems


def shows(page, title, *texts):
    expect(page.locator("h1")).to_have_text(title)
    for text in texts:
        expect(page.locator("main")).to_contain_text(text)
    assert page.locator("main :is(img, script, b, svg:not(.chart))").count() == 0


def follow(page, name, within="main"):
    page.locator(within).get_by_role("link", name=name).first.click()


def boxes(page):
    return page.evaluate(f"{GRAPH}.nodes().map(node => node.data('label'))")


def arrows_shown(page, selector="edge"):
    # `:visible` is cached until the next frame is drawn; asking for a style brings it up to date.
    return page.evaluate(f"{GRAPH}.$('{selector}').filter(edge => edge.style('display') !== 'none').length")


def test_the_map_opens_down_to_symbols(page, site):
    assert {"shop/\n✗ 2 contradicted", "src/main/deep/\nno facts"} <= set(boxes(page))
    assert page.evaluate(f"{GRAPH}.edges('.contradicted').map(edge => edge.style('line-style'))") == [
        "dashed"
    ]
    middle = page.evaluate(f"{GRAPH}.nodes('[name = \"shop/\"]').renderedPosition()")
    page.locator(".canvas").click(position=middle)
    shows(page, "shop/", "auth/")
    follow(page, "<img")
    shows(page, FILE.removeprefix("shop/"))
    assert boxes(page) == ["greet\n? 1 fact"]
    page.reload()
    follow(page, "greet")
    shows(page, "greet", f"{FILE}:4", "shop/mail.py::send_mail")
    page.go_back()
    follow(page, "All facts")
    shows(page, FILE, NOTE)
    page.goto(f"{site}#/entity/auth/hash.py::Hasher")
    follow(page, "check")
    shows(page, "Hasher.check", "auth/hash.py::hash_pw")


def test_pointing_at_a_box_shows_the_arrows_that_a_crowded_map_leaves_out(browser, repo, tmp_path):
    modules = "abcdefg"
    repo.write({f"{own}.py": f"import {', '.join(modules.replace(own, ''))}\n" for own in modules}).build()
    repo.json("export", "--format", "html", "-o", tmp_path / "site")
    with browser.new_page() as page:
        page.goto((tmp_path / "site/index.html").as_uri())
        expect(page.locator(".caption")).to_contain_text("of 42 arrows")
        at_rest = arrows_shown(page)
        for name in ("f.py", "g.py", "f.py"):
            page.locator("a.place", has_text=name).focus()
            assert arrows_shown(page, "edge.near") == 12
            assert arrows_shown(page) > at_rest
        page.locator("#search").focus()
        assert arrows_shown(page) == at_rest < 42


def test_the_map_starts_inside_a_folder_that_holds_everything(browser, repo, tmp_path):
    repo.write({"src/app/a.py": "from . import b\n", "src/app/b.py": ""}).build()
    repo.json("export", "--format", "html", "-o", tmp_path / "site")
    with browser.new_page() as page:
        page.goto((tmp_path / "site/index.html").as_uri())
        expect(page.locator(".caption")).to_contain_text("An arrow")
        shows(page, "app/", "a.py", "b.py")
        assert arrows_shown(page) == 1


def test_search_by_keyboard_leads_to_an_entity_and_a_fact(page):
    page.keyboard.press("/")
    page.keyboard.type("bcrypt")
    shows(page, "bcrypt", "bcrypt.hashpw")
    page.keyboard.press("Enter")
    expect(page.locator("a:focus")).to_have_text("pkg:pypi/bcrypt")
    page.keyboard.press("Enter")
    shows(page, "pkg:pypi/bcrypt", "needed by")
    follow(page, "why?")
    shows(page, "auth/hash.py depends_on pkg:pypi/bcrypt", "✓ validated", "claimed")
    expect(page.locator(".figure strong")).to_have_text(["0.90", "0.70"])
    expect(page.locator("tbody td:first-child")).to_have_text(["static", "doc"])
    seen = "Seen at auth/hash.py:1"
    history = ["Supported by doc README.md", seen, "No longer seen in auth/hash.py", seen]
    expect(page.locator("section:last-child .grow")).to_have_text(history)


def test_a_rule_leads_to_its_contradiction_with_chain_and_fix(page):
    follow(page, "Rules", "header")
    shows(page, "Rules", "views-skip-auth", "<b>Ask the session.</b>", "from kg.toml")
    follow(page, "1 contradiction")
    shows(page, "Contradictions", "shop/views.py:1")
    chain = ["shop/views.py imports shop/signup.py", "shop/signup.py imports auth/hash.py"]
    expect(page.locator(".chain .grow")).to_have_text(chain)
    expect(page.locator(".fix")).to_contain_text("imports")
    follow(page, "imports")
    shows(page, chain[0], "✗ contradicted", "Found to break views-skip-auth")
    follow(page, "reaches")
    follow(page, "views-skip-auth", "main dl")
    shows(page, "views-skip-auth", "Normative", "transitive")


def test_notes_dead_ends_tasks_and_the_trend(page):
    for section, title, text in [
        ("Notes", NOTE, FILE),
        ("Dead ends", f"Cache {TITLE}", "Logins got slower"),
        ("Tasks", TITLE, "Read the hasher first"),
    ]:
        follow(page, section, "header")
        shows(page, section, title)
        follow(page, title)
        shows(page, title, text)
    follow(page, "Trend", "header")
    expect(page.locator(".figure strong").first).to_have_text("1")
    assert page.locator(".chart .line").bounding_box()["height"] > 50


def test_a_url_names_a_search_and_a_wrong_one_says_so(page, site):
    page.goto(f"{site}#/search?q={quote('<script>alert')}")
    shows(page, "<script>alert", NOTE)
    for wrong in ("entity/nothing", "fact/0", "map/nowhere/", "constructor", "entity/%"):
        page.goto(f"{site}#/trend")
        expect(page.locator(".chart")).to_be_visible()
        page.goto(f"{site}#/{wrong}")
        shows(page, "Nothing to show")


@only_served
def test_a_server_adds_ranked_facts_to_a_search(page, site):
    page.goto(f"{site}#/search?q=who+imports+mail")
    shows(page, "who imports mail", "shop/signup.py imports shop/mail.py")


@only_served
def test_a_server_finds_code_by_its_words_and_shows_its_source(page, site):
    page.goto(f"{site}#/search?q=where+does+bcrypt+hash+a+pw")
    expect(page.locator(".best a").first).to_have_text("hash_pw")
    page.locator(".best a").first.click()
    expect(page.locator("pre.source")).to_contain_text("bcrypt.hashpw(")


def test_a_symbol_s_page_has_its_signature(page, site):
    page.goto(f"{site}#/entity/{quote('auth/hash.py::hash_pw', safe='')}")
    expect(page.locator(".signature")).to_have_text("def hash_pw(password)")
    expect(page.locator("pre.source")).to_have_count(int(page.locator("html[data-shards]").count() == 0))


@only_served
def test_the_console_runs_named_and_own_queries(page):
    follow(page, "SPARQL", "header")
    follow(page, "Who calls")
    expect(page.get_by_label("Query", exact=True)).to_be_visible()
    expect(page.locator(".examples [aria-current]")).to_contain_text("callers")
    page.get_by_label("Bindings").fill("name=send_mail")
    page.keyboard.press("Enter")
    shows(page, "SPARQL", "2 rows", f"{FILE}::greet")
    page.locator("textarea").fill("DROP ALL")
    page.get_by_label("Bindings").fill("")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert")).to_contain_text("read-only")
    page.locator("textarea").fill("SELECT ?file { ?note a wm:Note ; wm:about ?file }")
    page.keyboard.press("Control+Enter")
    page.reload()
    page.get_by_role("button", name="Run").click()
    follow(page, "<img")
    shows(page, FILE)


@pytest.mark.parametrize("site", ["exported"], indirect=True)
def test_an_export_shows_the_queries_and_cannot_run_them(page):
    follow(page, "SPARQL", "header")
    shows(page, "SPARQL", "package-users", "no query engine")
    expect(page.get_by_role("button", name="Run")).to_be_disabled()
