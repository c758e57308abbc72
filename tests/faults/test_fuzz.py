"""Seeded noise for the readers of patterns, names, refs, JSON with comments, SPARQL and test reports."""

import json
import os
import random
import re
from pathlib import Path

from kg.agent.json_edits import with_values
from kg.checkout.formats import load_json
from kg.graph import query_text
from kg.model import names
from kg.model.patterns import Pattern, Patterns
from kg.model.redaction import without_secrets

SEED = os.environ.get("KG_FUZZ_SEED", "1")
REPORTS = Path(__file__).parents[1] / "oracles/reports"
WORDS = "shop auth hash mail .py hash_pw Hasher check bcrypt pkg: pypi npm %40 node: https:// é 漢"
SIGNS = "/ / . . .. :: : @ * ** ! % _ - , # ? \\ \" ' ( ) { } < > [ ^ ~ = 1"
SPARQL = "SELECT ASK CONSTRUCT WHERE VALUES PREFIX ?a ?b wm:imports a { { } } ( ) . ; / ^ + \" ''' < # \\"
PIECES = [
    *WORDS.split(),
    *SIGNS.split(),
    *[" ", "\n", "\t", "\0", "\udcff", "\u202e", "²"],
]


def noise(chance, pieces=PIECES, most=6):
    return "".join(chance.choices(pieces, k=chance.randint(1, most)))


def test_a_glob_covers_what_its_regex_does():
    chance, covered = random.Random(SEED), 0
    for _ in range(3_000):
        parts = [chance.choice(["**", noise(chance, "ab*", 3)]) for _ in range(chance.randint(1, 4))]
        parts = [part if part == "**" else re.sub(r"\*+", "*", part) for part in parts]
        if "*" not in (glob := "/".join(parts)):
            continue
        regex = "".join("(/[^/]+)*" if part == "**" else "/" + part.replace("*", "[^/]*") for part in parts)
        pattern = Pattern(f"./{glob}", lambda text: False)
        for _ in range(5):
            name = "/".join(noise(chance, "ab", 3) for _ in range(chance.randint(1, 5)))
            expected = bool(re.fullmatch(f"{regex}(/.*)?", f"/{name}"))
            assert pattern.covers(name) == expected, (glob, name)
            covered += expected
    assert covered > 1_000


def test_no_pattern_covers_a_file_outside_the_roots_that_it_names():
    chance, covered = random.Random(SEED), 0
    for _ in range(3_000):
        files = ["shop/mail.py", "auth/hash.py", "auth/shop/hash.py", "hash.py"]
        texts = [noise(chance, chance.choice([PIECES, ["shop", "auth", "/", "*", "hash.py", "::"]]), 4)]
        patterns = Patterns(
            texts, lambda text, files=files: any(f"{f}/".startswith(f"{text}/") for f in files)
        )
        patterns.covers(noise(chance))
        for path in filter(patterns.covers, files):
            assert patterns.may_cover_part_of(path), (texts, path)
            covered += 1
    assert covered > 100


def test_a_purl_has_one_plain_form_and_a_url_keeps_no_secret():
    chance = random.Random(SEED)
    storable = list(filter(names.is_storable, PIECES))
    for _ in range(3_000):
        purl = names.package(chance.choice(["pypi", "npm", "maven"]), noise(chance, storable) + "a").name
        assert names.plain_purl(purl) == names.plain_purl(f"{purl}@1.0?x=y") == purl
        user, path, query = (noise(chance, signs) for signs in ("ab:@%. ", "a/@:", "a=&@/?"))
        url = f"https://{user}SECRET@example.org/{path}?{query}SECRET"
        assert "SECRET" not in without_secrets(url), url


def test_any_name_is_taken_or_refused(shop):
    chance, codes = random.Random(SEED), set()
    commands = [
        ("observe", "--", "X", "uses", "X"),
        ("observe", "--evidence=X", "hash_pw,uses,bcrypt"),
        ("validate", "--by=test:X", "hash_pw,uses,bcrypt"),
        ("show", "--", "X"),
        ("map", "--to=X", "send_mail"),
        ("note", "--about=X", "text"),
        ("query", "--", "X"),
        ("query", "--touching=X"),
        ("query", "--as-of=X"),
    ]
    for _ in range(500):
        # A real command line cannot hold a NUL.
        arguments = [word.replace("X", noise(chance).replace("\0", "")) for word in chance.choice(commands)]
        result = shop.kg(*arguments)
        assert result.code in (0, 2), (arguments, result)
        codes.add(result.code)
    assert codes == {0, 2}
    assert shop.json("doctor")["ok"]
    assert shop.json("validate")["conforms"]


def test_editing_json_with_comments_gives_the_wanted_value():
    chance = random.Random(SEED)

    def value(depth):
        if depth and chance.random() < 0.5:
            return members(depth - 1)
        return chance.choice(
            [2, None, [], [{"a": "}"}], noise(chance, ["//", "/*", '"', ",", "\\", "}", "é"])]
        )

    def members(depth):
        return {key: value(depth) for key in chance.sample(["a", "b", "//", ",}"], chance.randint(0, 4))}

    def gap():
        return noise(chance, ["", " ", "\n", '/* }," */', "// {,\n"], 2)

    def written(item):
        if not isinstance(item, dict):
            return json.dumps(item)
        inner = ",".join(f"{gap()}{json.dumps(k)}{gap()}:{gap()}{written(v)}{gap()}" for k, v in item.items())
        return f"{{{inner}{chance.choice(['', ',']) if item else ''}{gap()}}}"

    for _ in range(1_500):
        old, wanted = members(2), members(2)
        source = gap() + written(old) + gap()
        assert load_json(source) == old
        assert with_values(source, old) == source
        assert load_json(with_values(source, wanted)) == wanted, (source, wanted)


def test_any_text_can_be_read_as_a_query():
    chance = random.Random(SEED)
    words = SPARQL.split()
    for _ in range(3_000):
        query = " ".join(chance.choices(words, k=chance.randint(0, 12)))
        assert query_text.replaced(query, {}) == query
        assert (
            query_text.replaced(query, {token: token.text for token, _ in query_text.terms_in(query)})
            == query
        )
        assert len(query_text.with_values(query, {"a": "1"})) >= len(query)
        assert query_text.with_prefixes(query).endswith(query)


def test_a_damaged_report_is_read_or_refused(shop):
    chance, codes = random.Random(SEED), set()
    reports = sorted(path for path in REPORTS.glob("*-*"))
    for _ in range(150):
        report = chance.choice(reports)
        parts = re.split(r"(\w+)", report.read_text(encoding="utf-8"))
        for _ in range(chance.randint(1, 3)):
            parts[chance.randrange(len(parts))] = chance.choice(
                ["", "-1", "1e999", "nan", "[]", noise(chance)]
            )
        shop.write({report.name: (damaged := "".join(parts).encode("utf-8", "surrogateescape"))})
        result = shop.kg("results", report.name)
        assert result.code in (0, 1, 2), (damaged, result)
        codes.add(result.code)
    assert 2 in codes
    assert shop.json("doctor")["ok"]
