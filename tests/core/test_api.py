import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import kg
from tests.shop import SHOP


def test_a_round_through_the_api(repo):
    model = kg.open(repo.write(SHOP).root / "shop", actor="report")
    with pytest.raises(kg.StoreError):
        model.stats()
    assert model.build()["files"] == 6
    fact = model.validate("hash_pw", "uses", "bcrypt", by="doc:README.md")
    assert isinstance(fact, kg.Fact)
    assert (fact.status, fact.evidence[-1].actor) == ("validated", "api:report")
    assert [found.id for found in model.query(status="validated").facts] == [fact.id]
    assert model.refute("hash_pw", "uses", "bcrypt", by="doc:README.md").status == "contradicted"
    assert model.callers("send_mail") == repo.json("callers", "send_mail")
    assert [file["name"] for file in model.impact("mail.py")["files"]] == ["shop/signup.py"]
    assert model.sparql('SELECT ?n { ?f wm:imports [ wm:name "shop/mail.py" ] ; wm:name ?n }') == [
        {"n": "shop/signup.py"}
    ]
    with pytest.warns(UserWarning, match="stub"):
        model.observe("sign_up", "writes", "users-table")
    assert model.retract("sign_up", "writes", "users-table").status == "stale"
    with pytest.raises(kg.Refused) as refusal:
        model.validate("hash_pw", "uses", "bcrypt", by="human:owner")
    assert refusal.value.code == "untrusted_channel"


def test_check_reports_violations_and_never_passes_a_rule_that_it_could_not_judge(shop):
    rule = '[[rule]]\nname = "r"\n'
    shop.write({"kg.toml": f'{rule}kind = "forbids"\npredicate = "uses"\npatterns = ["bcrypt"]'})
    assert kg.open(shop.root).check() == shop.json("check", code=1)
    shop.write({"kg.toml": f'{rule}kind = "sparql"\nquery = "SELECT ?x {{"'})
    with pytest.raises(kg.StoreError) as failure:
        kg.open(shop.root).check()
    assert failure.value.code == "not_judged"


def test_threads_may_share_a_model(shop):
    with kg.open(shop.root) as model, ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: model.note(f"note {n}", about=["send_mail"]), range(12)))
    assert len(model.query(touching="send_mail").notes) == 12


def test_importing_kg_loads_nothing_else():
    program = "import sys, kg; print([name for name in sys.modules if name.startswith('kg.')])"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
