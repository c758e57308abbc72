"""The secret under which text is hashed. It is a file of its own, so no export or backup holds it."""

import base64
import os
import struct
from collections.abc import Iterable
from hashlib import blake2b

from kg.checkout.text import write_atomically
from kg.store.database import BUSY_SECONDS
from kg.store.locks import locked

KEY_FILE = "lineage.key"
_KEY_BYTES = 32


class Key:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._short = blake2b(key=secret, digest_size=8)
        self.id = self.fingerprint("")[:16]

    def fingerprint(self, text: str) -> str:
        content = text.strip().encode("utf-8", "surrogatepass")
        return blake2b(content, key=self._secret, digest_size=16).hexdigest()

    def number(self, feature: str | tuple[str, ...]) -> int:
        """The 64-bit hash of a line, an anchor or a shingle."""
        hasher = self._short.copy()
        hasher.update((feature if isinstance(feature, str) else " ".join(feature)).encode("utf-8", "replace"))
        return int.from_bytes(hasher.digest())


def stored_key(folder: str) -> Key | None:
    path = os.path.join(folder, KEY_FILE)
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) != _KEY_BYTES:
        return None
    with open(path, "rb") as stream:
        return Key(stream.read())


def key_for(folder: str) -> Key:
    """The store's key, made anew if it is missing or damaged. Earlier versions keep their edges."""
    with locked(folder, "lineage", BUSY_SECONDS):
        if key := stored_key(folder):
            return key
        path, secret = os.path.join(folder, KEY_FILE), os.urandom(_KEY_BYTES)
        if os.path.lexists(path):
            os.unlink(path)
        write_atomically(path, secret, 0o600)
        return Key(secret)


def pack(numbers: Iterable[int]) -> str:
    """Hashes as base 64. Sorted, so that nothing of the text's order is kept."""
    ordered = sorted(numbers)
    return base64.b64encode(struct.pack(f">{len(ordered)}Q", *ordered)).decode()


def unpack(packed: str) -> tuple[int, ...]:
    content = base64.b64decode(packed)
    return struct.unpack(f">{len(content) // 8}Q", content)
