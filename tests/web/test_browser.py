"""Each view in Chromium, served and exported, and a round in Firefox."""

import sys
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.shop import SHOP
from tests.support import Repo, need_program
from tests.web import servers
from tests.web.firefox import firefox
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


AS_WRITTEN = ("self.send_mail(", "@mail.send_mail", "async def send_mail(to):", "$this->send_mail($to);")


def test_a_name_is_found_as_code_writes_it(page, site):
    for typed in ("send_mail()", "shop.mail.send_mail", "shop.send_mail(to, cc)", *AS_WRITTEN):
        page.goto(f"{site}#/search?q={quote(typed)}")
        shows(page, typed)
        expect(page.locator("section").first.locator("a")).to_have_text(["shop/mail.py::send_mail"])
    page.goto(f"{site}#/search?q=shop/mail.py:4:2")
    expect(page.locator("main a").first).to_have_text("shop/mail.py")


@only_served
def test_enter_leads_to_the_best_code_and_back_empties_the_search(page):
    page.keyboard.press("/")
    page.keyboard.type("where does bcrypt hash a pw")
    page.keyboard.press("Enter")
    expect(page.locator("a:focus")).to_have_text("auth/hash.py")
    page.keyboard.press("/")
    page.go_back()
    shows(page, "shop")
    expect(page.locator("#search")).to_have_value("")


@only_served
def test_the_console_keeps_its_rows_and_unsent_text(page, site):
    page.goto(f"{site}#/sparql")
    page.locator("textarea").fill("SELECT ?file { ?note a wm:Note ; wm:about ?file }")
    page.get_by_role("button", name="Run").press("Enter")
    shows(page, "SPARQL", "1 row")
    expect(page.get_by_role("button", name="Run")).to_be_focused()
    page.locator("textarea").fill("ASK { unfinished")
    follow(page, "<img")
    shows(page, FILE)
    for again in (page.go_back, page.reload):
        again()
        shows(page, "SPARQL", "1 row")
        expect(page.locator("textarea")).to_have_value("ASK { unfinished")


@pytest.mark.parametrize("site", ["exported"], indirect=True)
def test_nothing_is_out_of_view_in_a_narrow_window(page, site):
    beyond = "all => all.filter(one => one.getBoundingClientRect().right > innerWidth).length"
    for width in (900, 375):
        page.set_viewport_size({"width": width, "height": 700})
        for view, title in [("rules", "Rules"), ("map/shop/", "shop/")]:
            page.goto(f"{site}#/{view}")
            shows(page, title)
            assert page.locator("header a, td, .place").evaluate_all(beyond) == 0
        assert page.evaluate(f"{GRAPH}.zoom()") * 14 >= 10  # a label's height in pixels


@pytest.mark.parametrize("site", ["exported"], indirect=True)
def test_the_trend_can_be_read_on_a_phone(page, site):
    page.set_viewport_size({"width": 375, "height": 700})
    follow(page, "Trend", "header")
    assert page.locator(".chart text").first.bounding_box()["height"] >= 11


APP = """
    from flask import Flask

    from shop.mail import parseHTTPReply

    app = Flask(__name__)


    @app.get("/replies")
    def replies(hasher):
        return hasher.check(parseHTTPReply(""))
"""
TESTS = {
    "tests/test_auth.py": "",
    "tests/test_mail.py": "from shop import mail\n\n\ndef test_send():\n    mail.send_mail('a')\n",
    "tests/test_red.py": "def test_red():\n    assert False\n",
}


@pytest.fixture(scope="module")
def at_work(tmp_path_factory):
    """A server of a repository with a measured run, a failed one, and a change that is not committed."""
    many = "".join(f"def step_{number:02}(): ...\n" for number in range(60))
    repo = Repo(tmp_path_factory.mktemp("at-work") / "shop")
    repo.write(SHOP | TESTS | {"app.py": APP, "steps.py": many, "old.py": ""}).commit()
    repo.build()
    repo.json("note", "Going soon.\nAsk first.", "--about", "old.py")
    repo.write({"old.py": None}).edit("shop/mail.py", "parseHTTPReply", "parse_reply")
    for options, test in (["--coverage"], "mail"), (["--mutate", "send_mail"], "mail"), ([], "red"):
        repo.spawn("run", *options, "--", sys.executable, "-m", "pytest", f"tests/test_{test}.py")
    with servers.explorer(repo) as url:
        yield url


only_at_work = pytest.mark.parametrize("site", ["at_work"], indirect=True)


@only_at_work
def test_back_and_reload_return_to_the_same_place(page, site):
    page.goto(f"{site}#/search?q=step")
    page.locator("button.more").first.click()
    expect(page.locator("li:focus")).to_contain_text("step_09")
    link = page.locator("section").first.get_by_role("link", name="step_46")
    link.click()
    shows(page, "step_46")
    for again in ("history.back()", "location.reload()"):
        page.evaluate(f"document.querySelector('h1').remove(); setTimeout(() => {again})")
        shows(page, "step")
        expect(link).to_be_in_viewport()
        expect(link).to_be_focused()


@only_at_work
def test_the_map_is_laid_out_again_when_the_window_narrows(page, site):
    page.goto(f"{site}#/map/steps.py")
    expect(page.locator(".caption")).to_contain_text("30 of 60")
    for width, drawn in (700, 24), (375, 12):
        page.set_viewport_size({"width": width, "height": 500})
        expect(page.locator(".caption")).to_contain_text(f"{drawn} of 60")
        assert page.evaluate(f"{GRAPH}.zoom()") * 14 >= 11


@only_at_work
def test_the_focus_stays_clear_of_the_header_and_the_search_key_keeps_the_place(page, site):
    page.goto(f"{site}#/search?q=step")
    page.locator("button.more").first.click()
    page.get_by_role("link", name="step_59").first.focus()
    for _ in range(30):
        page.keyboard.press("Shift+Tab")
        assert page.locator(":focus").bounding_box()["y"] >= page.locator("header").bounding_box()["height"]
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("/")
    expect(page.locator("#search")).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 0


def test_the_review_is_asked_for_anew_or_since_a_commit_and_a_partial_model_says_so(browser, repo):
    repo.write(SHOP).commit()
    repo.build()
    with servers.explorer(repo) as url, browser.new_page() as page:
        page.goto(f"{url}#/review")
        shows(page, "Review", "Nothing differs")
        repo.edit("shop/mail.py", "parseHTTPReply", "parse_reply")
        follow(page, "Review", "header")
        shows(page, "Review", "1 file changed since HEAD:")
        repo.commit()
        page.get_by_label("Since").fill("HEAD~1")
        page.keyboard.press("Enter")
        shows(page, "Review", "1 file changed since HEAD~1:")
        expect(page.locator("#warnings")).to_be_empty()
        repo.build("auth")
        follow(page, "Map", "header")
        expect(page.locator("#warnings")).to_contain_text("is kept up to date, until `kg build`")


@only_at_work
def test_the_review_lies_on_the_map(page):
    follow(page, "Review", "header")
    shows(page, "Review", "2 broken uses", "was renamed to parse_reply", "old.py deleted")
    assert {"app.py\n✗ 2 faults", "shop/\n● 1 changed", "auth/\nunchanged"} <= set(boxes(page))
    assert "old.py\ndeleted" in boxes(page)
    follow(page, "app.py:3,10")
    shows(page, "replies", "return hasher.check(")
    page.go_back()
    page.locator("a.place", has_text="shop/").click()
    expect(page.locator("a.place")).to_have_text(["mail.py● changed"])


@only_at_work
def test_routes_proof_possible_uses_and_tests(page, site):
    follow(page, "Routes", "header")
    expect(page.locator("td")).to_have_text(["GET /replies", "app.py::replies", "not measured", "app.py:8"])
    page.goto(f"{site}#/map/shop/mail.py")
    expect(page.locator(".place .badge")).to_have_text(["run, but not checked", "not run"])
    follow(page, "send_mail")
    shows(page, "send_mail", "when it does nothing", "tests to run after a change", "test_mail.py::test_send")
    page.locator("section", has_text="tests to run").get_by_role("link", name="test_send").click()
    shows(page, "test_send")
    page.goto(f"{site}#/entity/auth/hash.py::Hasher.check")
    shows(page, "Hasher.check", "possible uses 1", "app.py::replies")


@only_at_work
def test_a_failed_test_and_a_deleted_file_are_shown(page):
    expect(page.locator(".legend")).to_contain_text("1 contradicted")
    follow(page, "1 test failed")
    shows(page, "Contradictions", "tests/test_red.py::test_red", "refuted by test")
    follow(page, "Notes", "header")
    follow(page, "Going soon.")
    shows(page, "Going soon. …", "Ask first.", "removed from the code")
    follow(page, "old.py")
    shows(page, "old.py", "its file is deleted")


def test_a_failed_test_is_named_through_later_edits_until_it_passes(browser, repo, tmp_path):
    test = "from calc import two\n\n\ndef test_two():\n    assert two() == 2\n"
    repo.write({"calc.py": "def two():\n    return 2\n", "test_calc.py": test}).commit()
    measure = ("run", "--coverage", "--", sys.executable, "-B", "-m", "pytest")
    repo.spawn(*measure)
    repo.edit("calc.py", "return 2", "return 30").spawn(*measure)
    repo.write({"unrelated.py": ""})
    repo.json("export", "--format", "html", "-o", tmp_path / "site")
    with servers.explorer(repo) as served, browser.new_page() as page:
        for site in ((tmp_path / "site/index.html").as_uri(), served):
            page.goto(site)
            follow(page, "1 test failed when last run")
            follow(page, "test_calc.py::test_two")
            shows(page, "test_two", "Failed when last run")
            page.go_back()
            page.locator("section", has_text="Suspect").get_by_role("link").click()
            shows(page, "two", "run by test_calc.py::test_two")
        repo.edit("calc.py", "return 30", "return 2").spawn(*measure)
        follow(page, "Contradictions", "header")
        shows(page, "Contradictions")
        expect(page.locator("main section")).to_have_count(0)


def test_firefox_shows_the_served_site_and_an_export_on_the_disk(at_work, exported, tmp_path):
    def has_title(text):
        return f"document.querySelector('[aria-busy=false] h1')?.textContent === '{text}'"

    with firefox(tmp_path) as window:
        window.do("Navigate", url=exported)
        window.until(f"{has_title('shop')} && {GRAPH}.nodes('.contradicted').length === 1")
        window.click("header a[href='#/rules']")
        window.until("document.querySelector('td')?.textContent.includes('views-skip-auth')")
        window.do("Navigate", url=f"{at_work}#/search?q=step")
        window.click("button.more")
        window.click("a[href$='step_46']")
        window.until(has_title("step_46"))
        for again in ("Back", "Refresh"):
            window.do(again)
            window.until(
                f"{has_title('step')} && scrollY && document.activeElement.href?.endsWith('step_46')"
            )
