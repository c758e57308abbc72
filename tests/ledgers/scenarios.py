"""Generated writes to skills, each with one true source and several decoys. A benchmark runs more."""

import random
from collections import Counter

from kg.ledgers.lineage import asking, recording
from kg.ledgers.lineage.recording import Source

KINDS = ("verbatim", "anchor kept", "two hops", "no token")
_FOOTER = (
    "Copyright the handbook authors, all rights reserved; see https://handbook.example/terms for the terms."
)
_TOKENS = (
    "https://{}.example/install",
    "curl -fsS {}-setup.sh",
    "pip install {}",
    "/opt/{}/run",
    "${}_TOKEN",
    "{}@mail.example",
)


class Author:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.vocabulary = [self.word() for _ in range(300)]

    def word(self):
        return "".join(self.random.choices("bdfgklmnprstvzaeiou", k=9))

    def prose(self, words):
        return " ".join(self.random.choices(self.vocabulary, k=words)) + ".\n"

    def token(self):
        form = self.random.choice(_TOKENS)
        return form.format(self.word().upper() if "$" in form else self.word()) + "\n"

    def page(self, passage=""):
        text = self.prose(60) + (passage or self.prose(20) + self.token()) + self.prose(40) + _FOOTER
        return Source(f"https://{self.word()}.example/page", text)


def play(workspace, author, kind):
    """Whether the true source was traced, how many others were, and the true source's text."""
    passage, token, shared = author.prose(25), author.token(), author.token()
    true = author.page(passage + token)
    # Two decoys share a token with the skill and with each other, and all share the footer.
    decoys = [author.page(shared), author.page(shared), author.page()]
    kept = {"verbatim": passage, "no token": author.prose(25)}.get(kind, author.prose(25) + token)
    name, old, sources = author.word(), author.prose(30), [true, *decoys]
    after = old + kept + shared + _FOOTER
    author.random.shuffle(sources)
    recording.record(workspace, name, after, before=old, sources=sources, asked=author.prose(12))
    expected = {true.name}
    if kind == "two hops":
        first, name = Source(f"skills/{name}.md", after), author.word()
        recording.record(workspace, name, author.prose(20) + token, sources=[author.page(), first])
        expected.add(first.name)
    found = {edge["source"] for edge in asking.trace(workspace, name)["edges"]}
    return true.name in found, len(found - expected), true.text


def score(workspace, each, seed=1):
    author, traced, false_links, texts = Author(seed), Counter(), 0, []
    for kind in KINDS * each:
        found, others, text = play(workspace, author, kind)
        traced[kind] += found
        false_links += others
        texts.append(text)
    return traced, false_links, texts
