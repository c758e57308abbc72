"""The explorer as a static site, which works from any web server and from file://."""

import base64
import gzip
import json
import zlib
from collections.abc import Iterator
from itertools import groupby

from kg.graph.projection import snapshot
from kg.store.state import State
from kg.store.workspace import Workspace
from kg.web import assets
from kg.web.documents import Documents

_FACTS_PER_SHARD = 500
_SHARDED = ("map", "entity", "fact", "record")


def files(workspace: Workspace) -> Iterator[tuple[str, bytes]]:
    own = assets.files()
    with snapshot(workspace.store) as state:
        shards = sum(state.tally().values()) // _FACTS_PER_SHARD + 1
        yield from _data(workspace, state, shards)
    page = (
        own.pop("index.html")
        .decode()
        .replace("<html ", f'<html data-shards="{shards}" ')
        .replace("<title>", f'<meta http-equiv="Content-Security-Policy" content="{assets.POLICY}">\n<title>')
    )
    yield "index.html", page.encode()
    yield from own.items()


def _data(workspace: Workspace, state: State, shards: int) -> Iterator[tuple[str, bytes]]:
    """A file:// page can fetch nothing but scripts, so each hands a packed shard to `data.js`."""
    for kind, documents in groupby(Documents().every(workspace, state), key=lambda item: item[0]):
        lines: dict[str, list[str]] = {}
        for _, key, document in documents:
            name = f"{kind}-{zlib.crc32(key.encode()) % shards}" if kind in _SHARDED else kind
            lines.setdefault(name, []).append(json.dumps([key, document], separators=(",", ":")))
        for name, pairs in lines.items():
            packed = base64.b64encode(gzip.compress(f"[{','.join(pairs)}]".encode(), 6, mtime=0))
            yield f"data/{name}.js", b'receiveShard("%s", "%s");\n' % (name.encode(), packed)
