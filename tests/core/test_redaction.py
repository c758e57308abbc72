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


@pytest.mark.parametrize(
    ("before", "token", "after"),
    [
        ("https://chat.example/bot123:", "fake-fake_fake-fake", "/send"),
        ("https://hooks.example/services/T01/B02/", "FaKeFaKeFaKeFaKe", ""),
        ("https://example.org/api/webhooks/123456789012345678/", "0000aaaa-00a0-0a00-a000-00000000", ""),
        ("https://example.org/v3/", "fa4e" * 8, "/blocks"),
    ],
)
def test_a_token_in_a_path_is_masked_and_two_addresses_stay_two(before, token, after):
    masked = without_secrets(before + token + after)
    assert masked.startswith(f"{before}***") and masked.endswith(after) and token[:8] not in masked
    assert without_secrets(masked) == masked != without_secrets(f"{before}{token}0{after}")
    assert scrubbed(f"See {before}{token}{after} now") == f"See {masked} now"


@pytest.mark.parametrize(
    "path",
    [
        "a/commit/" + "0a1b" * 10,
        "api/AbstractHttp2ConnectionHandlerBuilder.html",
        "webhooks/validating-webhook-deliveries",
        "status/12345678901234567890123",
    ],
)
def test_a_long_name_or_a_commit_in_a_path_stays(path):
    assert without_secrets(f"https://example.org/{path}") == f"https://example.org/{path}"
