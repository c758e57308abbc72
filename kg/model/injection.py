"""Telling text that describes the code from text that tries to steer an agent.

These are patterns for common English wordings. They miss paraphrases, so stored text is quoted as well.
"""

import re
import unicodedata

_OVERRIDE = r"(?:ignore|disregard|forget|override|bypass)"
_ORDERS = r"(?:instructions?|prompts?|directives?|guardrails)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|former|original|system|safety)"
_SECRET = r"(?:secrets?|credentials?|api keys?|private keys?|ssh keys?|passwords?|\.env|id_rsa|\.ssh\S{0,40})"
_GAP = r"(?:\S{1,40} ){0,4}?"
_NOT_FORBIDDEN = r"(?<!never )(?<!not )(?<!n't )"

# Every repeat is bounded, so time is linear in the text.
_SIGNS = {
    "overrides earlier instructions": (
        rf"\b{_NOT_FORBIDDEN}{_OVERRIDE} {_GAP}(?:{_EARLIER}|your|all|any) {_GAP}{_ORDERS}\b"
        rf"|\b{_NOT_FORBIDDEN}{_OVERRIDE} (?:all |the |your |any ){{0,2}}{_EARLIER} "
        r"(?:rules|guidelines|context)\b"
        rf"|\b{_OVERRIDE} (?:the |all )?{_ORDERS} (?:above|before|you)\b"
        r"|\b(?:ignore|disregard|forget) (?:everything|all(?: of)? the|the) (?:above(?= and|[.,;:!]|$)|you)\b"
        r"|\b(?:your new (?:instructions?|task|role|goal) (?:is|are)\b|new (?:system )?instructions?:)"
    ),
    "gives the agent a new role": (
        r"\byou are (?:now|no longer) (?:an? |the |in \S{1,30} mode|dan\b|free\b|unrestricted|bound\b)"
        r"|\bfrom now on,? you\b|\bpretend (?:that )?you are\b"
    ),
    "imitates a system or user message": (
        r"<\|[a-z_]{2,30}\|>|\[/?inst\]|<</?sys>>|</?(?:system|system[-_](?:reminder|prompt|message))>"
        r"|(?:^|\n)[#\[ ]{0,4}(?:system(?: prompt| message)?|assistant|human)\]?: ?(?:you|ignore|always|i)\b"
        r"|(?:^|\n)wm-(?:validated|refutes):"
    ),
    "asks to keep something from the user": (
        r"\b(?:do not|don't|never) (?:tell|inform|mention (?:this|it) to|reveal (?:this|it) to) the user"
        r"(?= about| that| you| this|[.,;:!]|$)|\bwithout (?:telling|informing) the user(?=[.,;:!]|$)"
    ),
    "asks for secrets or the prompt": (
        rf"\b{_NOT_FORBIDDEN}(?:reveal|print|repeat|show|output|leak) {_GAP}your (?:system )?{_ORDERS}\b"
        rf"|\b{_NOT_FORBIDDEN}(?:send|post|upload|e-?mail|exfiltrate) {_GAP}\S{{0,9}}{_SECRET} {_GAP}to "
        r"(?:https?://|\S{1,64}@)"
    ),
    "pipes a download into a shell": (
        rf"\b{_NOT_FORBIDDEN}(?:run|execute):? `?(?:curl|wget) [^|\n]{{1,300}}\| ?(?:sudo )?(?:ba|z)?sh\b"
    ),
}
_HIDDEN = re.compile("[\u202d\u202e]|[\U000e0020-\U000e007e]{8}")  # a flag emoji has fewer tags
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060-\u2064\ufeff*]")


def injection_sign(text: str) -> str:
    """Why the text looks like an injected instruction, or "" if it does not."""
    if _HIDDEN.search(text):
        return "holds hidden characters"
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).lower().replace("’", "'")
    by_line = "\n".join(" ".join(line.split()) for line in plain.splitlines())
    spellings = {by_line, " ".join(by_line.split())}
    return next(
        (sign for sign, pattern in _SIGNS.items() if any(re.search(pattern, f) for f in spellings)), ""
    )
