"""Reading a hook's payload, which comes before kg knows whether the resident will answer it."""

import sys

from kg.model import limits


def read_payload() -> bytes:
    """All of stdin, or one byte more than the limit. The rest is drained, or the host's pipe would break."""
    if sys.stdin is None:
        return b""
    content = sys.stdin.buffer.read(limits.HOOK_PAYLOAD_BYTES + 1)
    while len(content) > limits.HOOK_PAYLOAD_BYTES and sys.stdin.buffer.read(1 << 20):
        pass
    return content
