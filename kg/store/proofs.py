"""The Merkle tree of RFC 6962, with the verifiers of RFC 9162. Functions take leaf hashes, not entries."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256


def leaf_hash(entry: bytes) -> bytes:
    return sha256(b"\x00" + entry).digest()


def _node(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def _split(size: int) -> int:
    """The largest power of two below `size`."""
    return 1 << (size - 1).bit_length() - 1


def root(leaves: Sequence[bytes]) -> bytes:
    level = list(leaves) or [sha256(b"").digest()]
    while len(level) > 1:  # an odd last node rises as it is
        level = [*map(_node, level[::2], level[1::2]), *level[len(level) // 2 * 2 :]]
    return level[0]


def roots(leaves: Iterable[bytes]) -> Iterator[bytes]:
    """The root after each leaf."""
    peaks: list[bytes] = []
    for size, node in enumerate(leaves, 1):
        for _ in range((size & -size).bit_length() - 1):
            node = _node(peaks.pop(), node)
        peaks.append(node)
        for peak in reversed(peaks[:-1]):
            node = _node(peak, node)
        yield node


def inclusion_path(leaves: Sequence[bytes], index: int) -> list[bytes]:
    if len(leaves) == 1:
        return []
    split = _split(len(leaves))
    if index < split:
        return [*inclusion_path(leaves[:split], index), root(leaves[split:])]
    return [*inclusion_path(leaves[split:], index - split), root(leaves[:split])]


def consistency_path(leaves: Sequence[bytes], old_size: int, *, old_is_known: bool = True) -> list[bytes]:
    if old_size == len(leaves):
        return [] if old_is_known else [root(leaves)]
    split = _split(len(leaves))
    if old_size <= split:
        return [*consistency_path(leaves[:split], old_size, old_is_known=old_is_known), root(leaves[split:])]
    return [*consistency_path(leaves[split:], old_size - split, old_is_known=False), root(leaves[:split])]


def _climb(node: bytes, index: int, last: int, path: Sequence[bytes]) -> tuple[bytes, bytes] | None:
    """The roots of the tree that ends at `node` and of the whole tree; None if the path's length is wrong."""
    prefix = whole = node
    for sibling in path:
        if last == 0:
            return None
        if index & 1 or index == last:
            prefix, whole = _node(sibling, prefix), _node(sibling, whole)
            while index and not index & 1:
                index, last = index >> 1, last >> 1
        else:
            whole = _node(whole, sibling)
        index, last = index >> 1, last >> 1
    return None if last else (prefix, whole)


def is_included(leaf: bytes, index: int, size: int, path: Sequence[bytes], tree_root: bytes) -> bool:
    reached = _climb(leaf, index, size - 1, path) if 0 <= index < size else None
    return reached is not None and reached[1] == tree_root


def is_consistent(old_size: int, old_root: bytes, size: int, new_root: bytes, path: Sequence[bytes]) -> bool:
    if not 0 < old_size < size:
        return 0 < old_size == size and not path and old_root == new_root
    if old_size & (old_size - 1) == 0:
        path = [old_root, *path]
    index, last = old_size - 1, size - 1
    while index & 1:
        index, last = index >> 1, last >> 1
    return bool(path) and _climb(path[0], index, last, path[1:]) == (old_root, new_root)
