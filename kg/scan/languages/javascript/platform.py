"""What the language and its hosts provide, and so is neither local code nor a package."""

from kg.model.node_modules import NODE_MODULES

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
