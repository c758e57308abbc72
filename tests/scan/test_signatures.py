"""The doc line that a symbol takes from the comment above it."""

import pytest


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.kt", '/** Doc. */\n@A(")") @B\nfun w() {}\n/** Doc. */\n@Get("/") fun x() = f()\nfun y() {}\n'),
        ("a.rs", "/// Doc.\n#[cfg(a)] // why\nfn w() {}\n/// Doc.\n#[inline] fn x() {}\nfn y() {}\n"),
    ],
)
def test_a_doc_passes_attributes_but_no_definition_that_begins_with_one(repo, path, source):
    symbols = repo.write({path: source}).json("outline", path)["symbols"]
    assert [symbol["doc"] for symbol in symbols] == ["Doc.", "Doc.", ""]
