import os

from tests.shop import SHOP
from tests.support import Repo


def skipped(report):
    return {item["path"]: item["reason"] for item in report["skipped"]}


def test_an_unchanged_tree_writes_nothing_and_an_edit_writes_one_event(shop):
    before = shop.json("stats")["events"]
    os.utime(shop.root / "shop/mail.py")
    report = shop.build()
    assert (report["files"], report["entities_added"], report["interactions_added"]) == (6, 0, 0)
    assert shop.json("stats")["events"] == before
    shop.edit("auth/hash.py", "import bcrypt", "import bcrypt\ndef extra(): pass")
    assert shop.build()["interactions_added"] == 1
    assert shop.json("stats")["events"] == before + 1


def test_links_that_depended_on_a_changed_file_are_redone(shop):
    call = ("shop/signup.py::sign_up", "shop/mail.py::send_mail")
    assert call in shop.edges("calls")
    shop.write(
        {"shop/mail.py": "from shop.post import send_mail\n", "shop/post.py": "def send_mail(to): pass\n"}
    )
    shop.build()
    assert call not in shop.edges("calls")
    assert (call[0], "shop/post.py::send_mail") in shop.edges("calls")


def test_deleted_files_go_only_with_prune(shop):
    shop.json("observe", "sign_up", "calls", "send_mail")
    shop.write({"shop/signup.py": None})
    assert "1 deleted file" in shop.kg("build").out
    assert ("shop/signup.py", "shop/mail.py") in shop.edges("imports")
    report = shop.build("--prune")
    assert (report["withdrawn"], report["missing"]) == (5, 0)
    assert ("shop/signup.py", "shop/mail.py") not in shop.edges("imports")
    assert shop.json("show", "sign_up", "calls", "send_mail")["observed"] == 0.5


def test_a_renamed_function_keeps_its_notes_and_documented_facts(shop):
    shop.json("note", "cost factor 12", "--about", "hash_pw")
    shop.json("validate", "hash_pw,uses,bcrypt", "--by", "doc:README.md")
    shop.json("validate", "hash_pw,uses,bcrypt", "--by", "test:tests/test_auth.py")
    shop.edit("auth/hash.py", "hash_pw", "hash_password").build()
    assert shop.json("show", "hash_password,uses,bcrypt")["normative"] == 0.7
    assert shop.json("show", "hash_pw,uses,bcrypt")["status"] == "stale"
    assert shop.json("query", "cost")["notes"][0]["about"] == ["auth/hash.py::hash_password"]


def test_a_moved_file_keeps_its_notes_even_before_it_is_pruned(shop):
    shop.json("note", "rate limited", "--about", "shop/mail.py", "--about", "send_mail")
    shop.git("mv", "shop/mail.py", "shop/post.py")
    shop.build()
    assert shop.json("query", "limited")["notes"][0]["about"] == ["shop/post.py", "shop/post.py::send_mail"]


def test_files_are_listed_as_git_lists_them(repo):
    repo.write({".gitignore": "build/\nsecret.py\n", "app/build/plan.py": "def plan(): pass\n"})
    repo.git("add", "-f", "app/build/plan.py")
    repo.write(dict.fromkeys(("new.py", "secret.py", "env/lib/site.py"), "def f(): pass\n"))
    report = repo.write({"env/pyvenv.cfg": ""}).build()
    assert {subject for subject, _ in repo.edges("provides")} == {"app/build/plan.py", "new.py"}
    assert list(skipped(report)) == ["env/"]
    assert "world-model" not in repo.git("status", "--short")


def test_it_works_without_git_and_from_a_subfolder(tmp_path):
    plain = Repo(tmp_path / "plain", git=False).write(SHOP)
    plain.write({".gitignore": "*_old.py\n", "shop/.gitignore": "!kept_old.py\n"})
    plain.write({"shop/mail_old.py": "def f(): pass\n", "shop/kept_old.py": "def f(): pass\n"})
    assert plain.build()["files"] == 7
    assert plain.json("callers", "send_mail", cwd="shop")["callers"][0]["location"] == "shop/signup.py:6"


def test_bad_files_are_named_and_the_rest_is_scanned(shop, tmp_path):
    (tmp_path / "outside.py").write_text("def leaked(): pass\n")
    (shop.root / "link.py").symlink_to(tmp_path / "outside.py")
    (shop.root / os.fsdecode(b"caf\xe9.py")).write_text("")
    shop.write({"blob.py": b"\0\1\2" * 100, "huge.py": b"x = 1\n" * 400_000})
    shop.write({"broken.py": "def fine(): pass\ndef (:\n"})
    reasons = skipped(shop.build())
    assert set(reasons) == {"blob.py", "huge.py", "broken.py", "link.py", "caf\\udce9.py"}
    assert "binary" in reasons["blob.py"]
    assert "2,000,000" in reasons["huge.py"]
    assert "line 2" in reasons["broken.py"]
    symbols = {symbol for _, symbol in shop.edges("provides")}
    assert "broken.py::fine" in symbols
    assert "link.py::leaked" not in symbols


def test_a_file_that_turns_unreadable_loses_its_sightings_once(shop):
    assert shop.write({"shop/signup.py": b"\0\1\2" * 100}).build()["withdrawn"] == 5
    assert shop.build()["changed"] == 0
    assert shop.write(SHOP).build()["interactions_added"] == 5


def test_other_encodings_give_the_same_facts_and_keep_their_proof(shop):
    shop.json("validate", "hash_pw,uses,bcrypt", "--by", "test:tests/test_auth.py::test_hash")
    before = {(fact["id"], fact["status"], fact["location"]) for fact in shop.facts()}
    text = (shop.root / "auth/hash.py").read_text()
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be"):
        shop.write({"auth/hash.py": text.replace("\n", "\r\n").encode(encoding)}).build()
        assert {(fact["id"], fact["status"], fact["location"]) for fact in shop.facts()} == before


def test_a_partial_build_leaves_the_rest_for_the_next(repo, new_repo):
    repo.write(SHOP)
    assert repo.build("shop")["files"] == 3
    assert {subject for subject, _ in repo.edges("imports")} == {"shop/signup.py"}
    assert list(skipped(repo.build("--max-files", "2"))) == ["tests/test_auth.py"]
    repo.build()
    fresh = new_repo().write(SHOP)
    fresh.build()
    assert repo.edges("calls") == fresh.edges("calls")


def test_workers_give_what_one_process_gives(repo):
    chain = {f"m{n}.py": f"from m{n + 1} import f as g\ndef f(): g()\n" for n in range(120)}
    assert repo.write(chain).build()["files"] == 120
    assert repo.edges("calls") == {(f"m{n}.py::f", f"m{n + 1}.py::f") for n in range(119)}


def test_a_damaged_scan_cache_is_made_again(shop):
    (shop.root / ".world-model/scan.db").write_bytes(b"junk" * 1000)
    report = shop.build()
    assert (report["files"], report["changed"]) == (6, 0)
