import pytest

from kg.model.redaction import scrubbed, without_secrets

ADDRESSES = {
    "https://robot:fake@example.org/a?key=fake#top": "https://example.org/a#top",
    "https://robot:fa#k?e@example.org/a": "https://",
    "https://example.org:8080?mail=me@example.org&key=fake": "https://example.org:8080",
    "https://example.org?mail=me@fake.org": "https://example.org",
    "https://example.org/back#access_token=fake": "https://example.org/back",
    "https://proxy.example/https://robot:fake@example.org/a": "https://proxy.example/https://example.org/a",
    "s3://bucket/a?signature=fake": "s3://bucket/a",
    "git+ssh://git@example.org/a.git#semver:^1.2": "git+ssh://example.org/a.git#semver:^1.2",
    "pay @ git+https://fake@example.org/a.git?x=fake": "pay @ git+https://example.org/a.git",
    "robot:fake@example.org:team/a.git": "example.org:team/a.git",
    "git@example.org:team/a.git?sshkey=fake": "git@example.org:team/a.git",
    "example.org/a?sig=fake": "example.org/a",
}


@pytest.mark.parametrize(("typed", "kept"), ADDRESSES.items())
def test_an_address_loses_the_same_as_a_name_and_in_a_sentence(typed, kept):
    assert without_secrets(typed) == kept
    assert scrubbed(f"{typed} is down. Is it?") == f"{kept} is down. Is it?"


@pytest.mark.parametrize(
    "name", ["user.rb::User.valid?", "nginx:1.25@sha256:ab12", "@scope/a@1.0", "./icon.svg?raw", "a.md#why"]
)
def test_what_is_no_address_stays(name):
    assert without_secrets(name) == scrubbed(name) == name


def test_a_typed_address_with_no_scheme_is_stored_without_its_password(shop):
    fact = shop.json("observe", "sign_up", "uses", "robot:fake-0000@example.org:team/a.git")
    assert fact["object"] == "example.org:team/a.git"
    assert b"fake-0000" not in shop.journal.read_bytes()
