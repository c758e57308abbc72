"""Taking credentials out of addresses and text before they are stored."""

import hashlib
import re

MASK = "***"

# Patterns are compiled on first use, which a hook seldom gets to.
_URL = r"([a-zA-Z][a-zA-Z0-9+.-]*://)(?:[^/?#]*@)?([^?#]*)(?:\?[^#]*)?(#[\w./:^~-]*$)?"
_CREDENTIALS = (
    r"(?<=://)[^/?#\s]*@"
    r"|(?<=://)[\w.%-]++:(?!\d*+[?#])[^/?#\s]++(?=[?#])"  # a password that holds `?` or `#`
    r"|(?<!\S)[^\s/:@]++:[^\s/@]++@(?!sha\d+:)(?=[\w.-]++:)"  # user:password@host:path, but no image's digest
)
# A fragment is kept only if it names a section: one such as `#access_token=...` is a query too.
_QUERY = r"""(://[^\s"'?#]*+)(?:\?[^\s"'#]*+)?(?:(#[\w./:^~-]*+)(?![^\s"'])|#[^\s"']*+)?"""
_HOST = r"(?:\w++::)?(?:[^\s/@?]++@|//)?[\w-]++(?:\.[\w-]++)++(?:/|:(?!:))"
_QUERY_WITH_NO_SCHEME = rf"(?<!\S)({_HOST}[^\s?]*+)\?[^\s#=]*+=[^\s#]*+"
_SECRET_NAME = r"(?i:token|secret|passw(?:or)?d|api_?key|private_?key|authorization)"
_SECRET_VALUE = (
    rf"""({_SECRET_NAME}\w{{0,30}}(?:=(?=[\w-])|["']?\s?[=:]\s?["'])|\bBearer )[^\s"'(),]++(?!\()"""
)
# A command line is no code, so more names are suspect there, and a quoted value goes whole.
_SECRET_ARGUMENT = (
    rf"""(?i)((?:{_SECRET_NAME}|[_-]key|credentials?)=|: ?bearer )(?:"[^"]*"|'[^']*'|[^\s"']+)"""
)
_HOST_AND_PATH = r"""(://[^\s"'/]*+)([^\s"'#]*+)"""
_PATH_PIECE = r"(bot\d++:)?([\w-]{16,})"
_TAKES_A_TOKEN = r"(?i)(hook|token|secret|key)s?[./]"
_HASH = r"[0-9a-f]{40}|[0-9a-f]{64}"


def is_url(text: str) -> bool:
    return "://" in text and re.match(_URL, text) is not None


def without_secrets(name: str) -> str:
    """A name, a version or a ref, with no credentials, token or query string in any address that it holds."""
    if "@" in name:
        name = re.sub(_CREDENTIALS, "", name)
    if "://" in name and (url := re.match(_URL, name)):  # one that is all URL may hold spaces
        name = "".join(url.groups(""))
    return _without_path_tokens(_without_queries(name))


def scrubbed(text: str) -> str:
    """Free text without the secrets in its addresses, and without values given to names like `API_TOKEN`."""
    text = _without_path_tokens(_without_queries(re.sub(_CREDENTIALS, "", text)))
    return re.sub(_SECRET_VALUE, rf"\g<1>{MASK}", text)


def scrubbed_command(line: str) -> str:
    words = re.sub(r"""[^\s"']+""", lambda word: without_secrets(word[0]), line)
    return re.sub(_SECRET_ARGUMENT, rf"\g<1>{MASK}", words)


def is_secret_name(name: str) -> bool:
    return re.search(_SECRET_NAME, name) is not None


def _without_queries(text: str) -> str:
    if "?" not in text and "#" not in text:
        return text
    return re.sub(_QUERY_WITH_NO_SCHEME, r"\1", re.sub(_QUERY, r"\1\2", text))


def _without_path_tokens(text: str) -> str:
    return re.sub(_HOST_AND_PATH, _with_tokens_masked, text) if "://" in text else text


def _with_tokens_masked(address: re.Match[str]) -> str:
    """A few digits of a token's hash stand for it, so that two addresses stay two."""
    host, path = address.groups()
    sign = re.search(_TAKES_A_TOKEN, address[0])

    def masked(piece: re.Match[str]) -> str:
        bot, word = piece.groups("")
        if sign and sign.end() <= len(host) + piece.start():
            is_token = _looks_random(word)
        else:
            runs = re.findall(r"[a-zA-Z0-9]{20,}", word)
            is_token = any(_looks_random(run) and not re.fullmatch(_HASH, run) for run in runs)
        return f"{bot}{MASK}{hashlib.sha256(word.encode()).hexdigest()[:6]}" if bot or is_token else piece[0]

    return host + re.sub(_PATH_PIECE, masked, path, flags=re.ASCII)


def _looks_random(word: str) -> bool:
    """Names are mostly syllables, with a number or two. A number alone is an id."""
    letters = len(re.findall(r"[a-zA-Z]", word))
    in_syllables = sum(map(len, re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{4,}", word)))
    return len(re.findall(r"[a-zA-Z]\d", word)) > 2 or in_syllables < 0.75 * letters
