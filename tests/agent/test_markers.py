"""Reading markers and transcripts."""

import json
import random

import pytest

from kg.agent import markers, transcript
from kg.agent.markers import Constraint, Marker, markers_in
from kg.agent.transcript import PERSON, Position
from kg.model.errors import Refused

LINE = "WM-MAPS: a -> b"


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{LINE}\n```",
        f"````md\n```\n{LINE}\n```\n````",
        f"~~~\n```\n{LINE}",
        f"- ```\n  {LINE}\n  ```",
        f"> {LINE}",
        f'"{LINE}"',
        f"`{LINE}`",
        f"    {LINE}",
        f"It says:\n  {LINE}",
        f"```\n1. Run\n    ```\n{LINE}\n    ```\n```",
        f"```\n> ```\n{LINE}\n```",
        f'It says:\n"""\nSay "yes"\n{LINE}\n"""',
        f'It says: "\n{LINE}\n"',
        f"<blockquote>\n{LINE}\n</blockquote>",
        f"As in {LINE}",
        f"x\u2028{LINE}",
    ],
)
def test_a_marker_that_is_only_shown_is_none(text):
    assert list(markers_in(text)) == []


@pytest.mark.parametrize(
    "before", ["> ```\n> code\n> ```", "- ```\n  code\n  ```", '"""\ntext\n"""', 'Call it "x"', 'A 3.5"']
)
def test_a_marker_counts_once_a_fence_or_a_quote_has_ended(before):
    assert list(markers_in(f"{before}\n{LINE}")) == [Marker("MAPS", "a -> b")]


def test_markers_after_a_fence_and_with_windows_line_ends():
    assert list(markers_in(f"```x``` y\r\n```\r\ncode\r\n```\r\n{LINE} \r\n")) == [Marker("MAPS", "a -> b")]


def test_a_constraints_json_and_message_may_hold_bars():
    marker = Marker("CONSTRAINT", 'n | text | | {"regex": "a|b"} | Either | or. | Warning')
    assert markers.constraint_of(marker) == Constraint(
        "n", "text", "", '{"regex": "a|b"}', "Either | or.", "warning"
    )


def test_triples():
    assert markers.triple_of(Marker("OBSERVE", '"a b.py" uses @scope/x @ a.py:3'), "@") == (
        "a b.py",
        "uses",
        "@scope/x",
        "a.py:3",
    )
    assert markers.triple_of(Marker("REFUTES", "a,uses,b by human:Ann Lee"), "by")[2:] == (
        "b",
        "human:Ann Lee",
    )


def test_a_marker_is_parsed_or_refused_whatever_it_holds():
    rng = random.Random(3)
    pieces = [*'|{}[]",`@ :\\', " ", " by ", "->", "rule", "a", "1", "\0"]
    parsers = (markers.constraint_of, markers.mapping_of, lambda marker: markers.triple_of(marker, "by"))
    outcomes = set()
    for _ in range(3000):
        marker = Marker("MAPS", "".join(rng.choices(pieces, k=rng.randrange(14))))
        for parse in parsers:
            try:
                outcomes.add(all(isinstance(part, str) for part in parse(marker)))
            except Refused as error:
                outcomes.add(error.code)
    assert outcomes == {True, "bad_marker"}


def typed(text, **more):
    return {
        "type": "user",
        "origin": {"kind": "human"},
        "promptSource": "typed",
        "message": {"content": text},
    } | more


def test_a_transcript_gives_each_message_once_however_it_is_cut(tmp_path):
    rng, path = random.Random(6), tmp_path / "t.jsonl"
    texts = [f"WM-CONTRADICTS: é {n}" for n in range(30)]
    whole = "".join(f"{json.dumps(typed(text), ensure_ascii=False)}\nnot json\n" for text in texts).encode()
    for _ in range(10):
        position, found = Position(), []
        for cut in [*sorted(rng.sample(range(len(whole)), 25)), len(whole)]:
            path.write_bytes(whole[:cut])
            passages, position = transcript.read_from(str(path), position)
            found += [passage.text for passage in passages]
        assert found == texts


def test_a_rewritten_transcript_is_read_from_its_start(tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_text(json.dumps(typed("WM-one")) + "\n")
    _, position = transcript.read_from(str(path), Position())
    path.write_text(json.dumps(typed("WM-two, which is longer")) + "\n")
    assert [passage.text for passage in transcript.read_from(str(path), position)[0]] == [
        "WM-two, which is longer"
    ]


def test_no_line_of_another_shape_passes_for_a_persons(tmp_path):
    rng, path = random.Random(7), tmp_path / "t.jsonl"
    values = [None, 1, True, "user", "attachment", "assistant", "queued_command", "text", LINE, [], [1], {}]

    def junk(depth=0):
        if depth > 2 or (depth and rng.random() < 0.5):
            return rng.choice(values)
        keys = rng.sample(["type", "message", "content", "attachment", "prompt", "text", "uuid", "origin"], 6)
        made = {key: junk(depth + 1) for key in keys}
        return [made] if depth and rng.random() < 0.3 else made

    path.write_text(
        "".join(f"{json.dumps(line)}\n" for line in [typed(LINE), *(junk() for _ in range(3000))])
    )
    passages, _ = transcript.read_from(str(path), Position())
    assert [passage.text for passage in passages if passage.author == PERSON] == [LINE]
