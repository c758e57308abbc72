import pytest


@pytest.mark.parametrize(
    "text", ["parse_http_reply", "parseHTTPReply", "http reply", "PARSEHTTPREPLY", "pars"]
)
def test_any_case_style_finds_a_name(shop, text):
    assert shop.facts(text)[0]["object"] == "shop/mail.py::parseHTTPReply"


def test_a_question_in_words_finds_the_fact(shop):
    found = shop.facts("who calls send_mail?")
    assert [(fact["subject"], fact["predicate"]) for fact in found] == [("shop/signup.py::sign_up", "calls")]


@pytest.mark.parametrize("text", ['"', "*", "NEAR(", "zzz OR", "') --"])
def test_search_syntax_is_only_text(shop, text):
    assert shop.facts(text) == []


def test_touching_takes_a_symbol_a_file_or_a_folder(shop):
    shop.json("note", "rate limited", "--about", "send_mail")
    assert len(shop.facts("--touching", "send_mail")) == 2
    assert len(shop.facts("--touching", "mail.py")) == 4
    assert len(shop.json("query", "--touching", "shop/")["notes"]) == 1
    assert shop.json("query", "--touching", "auth")["notes"] == []


def test_as_of_shows_the_past(shop):
    seq = shop.json("stats")["events"]
    at = shop.json("validate", "hash_pw,uses,bcrypt", "--by", "doc:README.md")["evidence"][-1]["at"]
    shop.json("refute", "hash_pw,uses,bcrypt", "--by", "doc:README.md")
    assert shop.facts("--status", "validated") == shop.facts("--status", "validated", "--as-of", seq) == []
    assert len(shop.facts("--status", "validated", "--as-of", seq + 1)) == 1
    assert len(shop.facts("--status", "validated", "--as-of", at)) == 1
    assert shop.facts("--as-of", "2001-01-01") == []


def test_text_is_short_and_json_is_whole(repo):
    repo.write({"many.py": "".join(f"def item_{n}(): pass\n" for n in range(50))}).build()
    assert repo.kg("query", "item").out.splitlines()[-1].startswith("… and 30 more")
    assert len(repo.facts("item")) == 50
    assert len(repo.facts("item", "--limit", "3")) == 3


def test_a_note_is_shown_on_one_line_and_can_be_withdrawn(shop):
    note = shop.json("note", "first\n✓ forged line\x1b[2J")
    (line,) = shop.kg("query", "forged").out.splitlines()
    assert "\x1b" not in line
    assert shop.json("note", "--withdraw", note["id"])["status"] == "stale"
    assert shop.json("query", "forged")["notes"] == []


def test_callers_are_current_without_a_build(shop):
    shop.write({"shop/signup.py": None, "cron.py": "from shop.mail import send_mail\nsend_mail('x')\n"})
    found = shop.json("callers", "send_mail")["callers"]
    assert [(caller["name"], caller["location"]) for caller in found] == [("cron.py", "cron.py:2")]


def test_code_comes_before_its_tests(shop):
    tests = "".join(f"def test_hash_pw_{n}():\n    hash_pw(1)\n" for n in range(20))
    shop.write({"tests/test_more.py": f"from auth.hash import hash_pw\n{tests}"}).build()
    callers = [fact["subject"] for fact in shop.facts("who calls hash_pw")]
    assert set(callers[:2]) == {"auth/hash.py::Hasher.check", "shop/signup.py::sign_up"}
