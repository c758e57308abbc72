"""What the language and its hosts provide, and so is neither local code nor a package."""

NODE_MODULES = frozenset(
    """
    _http_agent _http_client _http_common _http_incoming _http_outgoing _http_server _stream_duplex
    _stream_passthrough _stream_readable _stream_transform _stream_wrap _stream_writable _tls_common
    _tls_wrap assert assert/strict async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns dns/promises domain events fs fs/promises http http2 https inspector
    inspector/promises module net os path path/posix path/win32 perf_hooks process punycode querystring
    readline readline/promises repl stream stream/consumers stream/promises stream/web string_decoder sys
    timers timers/promises tls trace_events tty url util util/types v8 vm wasi worker_threads zlib
    """.split()  # noqa: SIM905
)

GLOBALS = frozenset(
    """
    AbortController AggregateError Array ArrayBuffer BigInt Blob Boolean Buffer DataView Date Error Event
    EventTarget Float32Array Float64Array FormData Headers Int32Array Intl Iterable JSON Map Math Number
    Object Promise PromiseLike Proxy RangeError ReadonlyArray ReadonlyMap ReadonlySet Reflect RegExp
    Request Response Set String Symbol SyntaxError TextDecoder TextEncoder TypeError URL URLSearchParams
    Uint16Array Uint32Array Uint8Array WeakMap WeakRef WeakSet atob btoa clearImmediate clearInterval
    clearTimeout console decodeURI decodeURIComponent document encodeURI encodeURIComponent fetch isFinite
    isNaN localStorage navigator parseFloat parseInt performance process queueMicrotask require
    setImmediate setInterval setTimeout structuredClone window Omit Partial Pick Readonly Record Required
    """.split()  # noqa: SIM905
)

DOM_TYPES = r"(?:HTML|SVG|CSS|DOM)\w+|\w*(?:Element|Event|Observer)|Document|Node|Window|File|AbortSignal"

# These run a string as code, which a rule may want to forbid.
EVALUATORS = ("eval", "Function")


def builtin(specifier: str) -> str:
    """The name of a host's own module, the same with or without `node:`, or ""."""
    if specifier in NODE_MODULES or specifier.startswith("bun:") or specifier == "bun":
        return specifier
    if specifier.startswith("node:"):
        return specifier[5:] if specifier[5:] in NODE_MODULES else specifier
    return ""
