"""A source file gives the same names however it was saved."""

import pytest

from kg.checkout.text import Unreadable, decode


@pytest.mark.parametrize(
    ("name", "heading", "encoding"),
    [
        ("сумма", "# -*- coding: cp1251 -*-", "cp1251"),
        ("сумма", "# coding: koi8-r", "koi8-r"),
        ("сумма", "# Складывает два числа и возвращает результат", "cp1251"),
        ("długość", "# coding: cp1250", "cp1250"),
        ("合計", "# 合計を計算する関数です", "shift_jis"),
        ("合計", "# coding: shift_jis", "shift_jis"),
        *((name, "", "latin-1") for name in ("café", "señor", "naïve", "größe", "façade", "voilà")),
        ("größe", "# Die “Größe” ändern", "cp1252"),
        *(("größe", "", name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
    ],
)
def test_a_name_is_read_as_it_was_written(repo, name, heading, encoding):
    repo.write({"a.py": f"{heading}\ndef {name}(a, b):\n    return a + b\n".encode(encoding)}).build()
    assert repo.edges("provides") == {("a.py", f"a.py::{name}")}


@pytest.mark.parametrize(
    "text", ["", "é", "a+-b", 'x="→"\n', 'x = "✓✗"', "\x1b[0m", 'open(path, encoding="cp1252")  # é\n']
)
def test_valid_utf8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == decode(text.encode("utf-8-sig")) == text


@pytest.mark.parametrize(
    "around", ["# {}\nimport b\n", "def {}(a):\n    pass\n", 'x = "{}"\n', "requests # {}\n"]
)
def test_short_western_text(around):
    words = "café é Müller São_Paulo blåbær päivää año hôtel déjà_vu coração © £5 «oui» 20°C it’s Änderung"
    texts = [around.format(word) for word in words.split()]
    assert [decode(text.encode("cp1252")) for text in texts] == texts


def test_an_encoding_that_the_code_merely_names_and_that_does_not_fit_is_passed_over():
    text = 'open(path, encoding="utf-8")  # São Paulo\n'
    assert decode(text.encode("latin-1")) == text


@pytest.mark.parametrize(
    "content",
    [
        b"\0\1\2",
        b"\0" * 64,
        b"import a\0\n",
        bytes(range(256)),
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0",
        b"\xff\xfea\0b",
    ],
)
def test_binary_is_refused(content):
    with pytest.raises(Unreadable, match="binary"):
        decode(content)
