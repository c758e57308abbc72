import sys

import pytest

from kg.claims.facts import judge

TRUE = [
    "sign_up calls hash_pw.",
    "`hash_pw()` is called by the function **sign_up** (shop/signup.py:7).",
    "Yes, sign_up in shop/signup.py calls hash_pw and send_mail.",
    "shop.signup imports auth.hash, which imports the bcrypt library.",
    "hash_pw is called by:\n- sign_up\n- Hasher.check",
    "hash_pw is defined in auth/hash.py. We use bcrypt.",
    "sign_up calls send_mail and Hasher.check calls hash_pw",
    "The function `sign_up` in file `shop/signup.py` calls `hash_pw`.",
    "The `sign_up` function in the `shop/signup.py` module makes a call to `hash_pw()`.",
    "`sign_up`, defined in `shop/signup.py`, calls both `hash_pw` and `send_mail`.",
    "`sign_up` (shop/signup.py:5) calls `hash_pw` (auth/hash.py:4) and `send_mail` (shop/mail.py, line 1).",
    "`sign_up` in `shop/signup.py:5` calls `hash_pw` at `shop/signup.py:7`.",
    "Yes — `sign_up` calls `hash_pw`. It also calls `send_mail`.",
    "Based on the retrieved facts, shop/signup.py depends on auth/hash.py as well as shop/mail.py.",
    "`hash_pw` is defined at `auth/hash.py:4`. It is called from `sign_up` and is used in `test_hash`.",
    "`hash_pw` is a function in `auth/hash.py`. `sign_up` is a function that calls `hash_pw`.",
    "Callers of `hash_pw`:\n- `sign_up` — shop/signup.py:7\n- `Hasher.check` (auth/hash.py:10)",
    "sign_up calls the following functions:\n1. `send_mail`\n2. `hash_pw`",
    "sign_up calls: send_mail, hash_pw",
    "Here is what I found:\n- sign_up calls hash_pw\n- auth/hash.py depends on bcrypt",
    "sign_up calls hash_pw on line 7 of shop/signup.py.",
    "sign_up depends on auth/hash.py, which contains the function hash_pw.",
    "Both sign_up and the Hasher class call hash_pw.",
]
NOT_SHOWN = [
    *(
        "The function `hash_pw` in file `auth/hash.py` calls `sign_up`.",
        "The function `sign_up` in file `shop/mail.py` calls `hash_pw`.",
        "`sign_up`, defined in `auth/hash.py`, calls `hash_pw`.",
        "`sign_up` (shop/signup.py:2) calls `hash_pw`.",
        "`sign_up` calls `hash_pw` (shop/signup.py:5).",
        "`sign_up` calls `hash_pw` in auth/hash.py:4.",
        "`sign_up` calls `hash_pw`, defined at shop/signup.py:7.",
        "`sign_up` calls `hash_pw` (shop/mail.py).",
        "`sign_up` calls `hash_pw` - not.",
        "`hash_pw` is defined at `auth/hash.py:5`.",
        "`hash_pw` is a class in `auth/hash.py`.",
        "The class `hash_pw` is a function in `auth/hash.py`.",
        "`sign_up` is called from `hash_pw`.",
        "`hash_pw` is not called from `sign_up`.",
        "`hash_pw` is called by `sign_up`. It calls `send_mail`.",
        "It calls `hash_pw`.",
        "Callers of `sign_up`:\n- `hash_pw`",
        "Callers of `hash_pw`:",
        "The callers of `hash_pw` are `sign_up` and `test_hash`.",
        "sign_up calls the following classes:\n- `send_mail`",
        "auth/hash.py depends on shop/signup.py.",
        "shop/signup.py is a dependency of auth/hash.py.",
        "Hasher calls send_mail.",
        "sign_up calls hash_pw on line 7 of auth/hash.py.",
        "hash_pw depends on shop/signup.py.",
        "auth/hash.py depends on auth/hash.py.",
        "shop/signup.py contains hash_pw.",
    ),
    *(
        "",
        "...",
        "No.",
        "hash_pw calls sign_up.",
        "sign_up is called by hash_pw.",
        "sign_up doesn't call hash_pw.",
    ),
    *("sign_up calls parseHTTPReply.", "sign_up calls hash_pw on line 6.", "sign_up tests hash_pw."),
    *("Only sign_up calls hash_pw.", "sign_up calls hash_pw twice.", "sign_up calls hash_pw?"),
    *(
        "It is false that sign_up calls hash_pw.",
        "sign_up calls hash_pw. That is wrong.",
        "~~sign_up calls hash_pw~~",
    ),
    *(
        "sign_up used to call hash_pw.",
        "sign_up calls hash_pw or send_mail.",
        "sign_up calls hash_pw, not send_mail.",
    ),
    *(
        "The class sign_up calls hash_pw.",
        "sign_up in auth/hash.py calls hash_pw.",
        "send_mail never calls hash_pw.",
    ),
    *(
        "sign_up calls hash_pw to delete users.",
        "False claims:\n- sign_up calls hash_pw",
        "sign_up calls HASH_PW.",
    ),
    *(
        "sign_up calls hash_pw and parseHTTPReply.",
        "sign_up ne calls pas hash_pw.",
        "sign_up calls hash_pw (not).",
    ),
]


def rated(client, answer, ids):
    return client("verify_retrieval", query="Does sign_up call hash_pw?", answer=answer, fact_ids=ids)


def test_only_what_was_checked_is_high(client, shop):
    shop.build()
    ids = [fact["id"] for fact in shop.facts()]
    assert [answer for answer in TRUE if rated(client, answer, ids)["confidence"] != "HIGH"] == []
    assert [answer for answer in NOT_SHOWN if rated(client, answer, ids)["confidence"] == "HIGH"] == []
    assert "not cited" in rated(client, TRUE[0], [])["coach_reasoning"]
    shop.edit("shop/signup.py", "hash_pw(password)", "password")
    assert "is stale" in rated(client, TRUE[0], ids)["coach_reasoning"]


def test_a_note_is_quoted_whole_and_cannot_outvote_the_graph(client):
    texts = ("Retries are safe. Except on Sundays.", "hash_pw calls sign_up.")
    ids = [client("note", text=text)["id"] for text in texts]
    answers = (texts[0], "Retries are safe.", texts[1])
    assert [rated(client, answer, ids)["confidence"] for answer in answers] == ["HIGH", "LOW", "LOW"]


@pytest.mark.parametrize(
    ("reply", "rating"), [("[]", "HIGH"), ('["sign_up calls hash_pw."]', "LOW"), ("?", "MEDIUM")]
)
def test_a_judge_can_only_lower(client, tmp_path, monkeypatch, reply, rating):
    (script := tmp_path / "judge.py").write_text(f"""print('{{"unsupported": {reply}}}')""")
    monkeypatch.setenv("KG_JUDGE", f"{sys.executable} {script}")
    ids = [client("show", subject="sign_up", predicate="calls", object="hash_pw")["id"]]
    assert rated(client, TRUE[0], ids)["confidence"] == rating
    assert rated(client, "hash_pw calls sign_up.", ids)["confidence"] == "LOW"


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("Which auth library do we use?", "pkg:pypi/bcrypt"),
        ("Who calls send_mail?", "shop/signup.py::sign_up calls shop/mail.py::send_mail"),
        ("What does hash_pw call?", "auth/hash.py::hash_pw uses bcrypt.hashpw"),
        ("Where is send_mail defined?", "shop/mail.py provides shop/mail.py::send_mail"),
        ("Which linter do we use for TypeScript", "ESLint"),
    ],
)
def test_plain_questions(client, question, first):
    client("note", text="Our TypeScript linter is ESLint.")
    found = client("query_fact", query=question)
    assert found["exists"] and first in found["facts"][0]["fact_text"]


def test_an_unknown_name_does_not_exist(client):
    found = client("query_fact", query="send_mall")
    assert (found["exists"], found["alternatives"]) == (False, ["shop/mail.py::send_mail"])


@pytest.fixture
def owners(client, shop):
    shop.json("constraint", "one-owner", "--kind", "functional", "--predicate", "owned_by")
    said = [("team-a", 0.9), ("team-b", 0.4)]
    return [
        client("observe", subject="shop/mail.py", predicate="owned_by", object=o, conf=c)["id"]
        for o, c in said
    ]


@pytest.mark.parametrize(
    ("strategy", "winner"),
    [
        *[
            (name, 0)
            for name in ("auto", "keep_higher_confidence", "keep_higher_confidence_decayed", "supersede_b")
        ],
        *[("keep_most_recent", 1), ("supersede_a", 1), ("keep_most_sources", None), ("manual", None)],
    ],
)
def test_strategies(client, owners, strategy, winner):
    (pair,) = client("find_contradictions")["contradictions"]
    assert {pair["fact_a_id"], pair["fact_b_id"]} == set(owners)
    found = client("resolve_contradiction", fact_a_id=owners[0], fact_b_id=owners[1], strategy=strategy)
    assert found["winner_id"] == (None if winner is None else owners[winner])
    assert found["strategy"] != "auto"
    assert client("find_contradictions")["count"] == (winner is None)


def test_a_persons_word_cannot_lose(client, shop, owners):
    with shop.workspace("user") as workspace:
        judge(workspace, "shop/mail.py", "owned_by", "team-b", "human:", holds=True)
    pair = {"fact_a_id": owners[0], "fact_b_id": owners[1]}
    assert (
        client.refusal("resolve_contradiction", **pair, strategy="supersede_b")["error"]
        == "untrusted_channel"
    )
    assert client("resolve_contradiction", **pair)["winner_id"] == owners[1]


def test_being_seen_does_not_beat_a_rule(client, shop):
    shop.json(
        "constraint",
        "r",
        "--kind",
        "forbids",
        "--predicate",
        "depends_on",
        "--params",
        '{"patterns":["bcrypt"]}',
    )
    for text in ("Retries are safe", "Retries are not safe", "Mail is slow"):
        client("note", text=text)
    broken, notes = client("find_contradictions")["contradictions"]
    assert (
        client("resolve_contradiction", **{k: broken[k] for k in ("fact_a_id", "fact_b_id")})["winner_id"]
        is None
    )
    assert notes["fact_b_text"] == "Retries are not safe"


def test_a_name_may_mean_the_cited_one_of_two_namesakes(client, shop):
    checks = "class Warning:\n    pass\n\n\ndef audit():\n    return Warning()\n"
    shop.write({"checks.py": checks, "old.py": "class Gone(Warning):\n    pass\n"}).build()
    ids = [client("show", subject="audit", predicate="calls", object="checks.py::Warning")["id"]]
    assert rated(client, "`audit` calls `Warning`.", ids)["confidence"] == "HIGH"
    assert rated(client, "`Warning` calls `audit`.", ids)["confidence"] == "LOW"
