"""Finding and masking secrets. Hashes, ids and code that only talks about passwords are left alone."""

import re

from ..language import lexicon
from ..language.patterns import lazy

MASK = "[REDACTED]"

# A cheap first pass, since nearly all text holds no secret.
_HINTS = (
    "bearer", "basic ", "://", "sk-", "sk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat",
    "glpat", "xox", "xapp", "akia", "asia", "aiza", "eyj", "hf_", "npm_", "pypi-", "ltai", "akid", "whsec", "sg.",
    "ya29", "gsk_", "xai-", "mysql", "sshpass", "curl", *lexicon.hints("SECRET_HINTS", "PASSWORD_LABEL", "KEY_LABEL"),
)  # fmt: skip
_VALUE = (
    r"""(?:"(?P<double>[^"\n]{1,300})"|'(?P<single>[^'\n]{1,300})'|[`“「](?P<ticked>[^`”」\n]{1,300})[`”」]"""
    r"""|(?P<bare>[!-~]+))"""
)
_KNOWN = (
    (
        "private key",
        lazy(
            r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:[\s\S]{0,8000}?-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----|[A-Za-z0-9+/=\r\n]*)"
        ),
    ),
    (
        "API key",
        lazy(
            r"(?<![A-Za-z0-9_-])(?:sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{20,}"
            r"|github_pat_\w{20,}|glpat-[\w-]{16,}|x(?:ox[abeprs]|app)-[\w-]{10,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}"
            r"|(?:hf|npm|gsk|whsec)_[A-Za-z0-9]{24,}|pypi-[\w-]{40,}|LTAI[A-Za-z0-9]{12,}|AKID[A-Za-z0-9]{20,}"
            r"|xai-[A-Za-z0-9]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}|ya29\.[\w-]{20,}"
            r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
            re.ASCII,
        ),
    ),
    (
        "URL credential",
        lazy(r"://[^\s/:@]{0,100}:(?P<value>(?!\d{1,5}/)[^\s]{1,200}?)@(?=[\w\[.-]{1,253}(?![^\s/]{0,200}@))"),
    ),
    (
        "token",
        lazy(
            r"(?:hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|/bot/v2/hook/)(?P<value>[\w/-]{20,})",
            re.ASCII,
        ),
    ),
    (
        "token",
        lazy(
            r"(?i:bearer|authorization: ?(?:basic|token)) (?P<value>(?=[A-Za-z_.~+/-]{0,200}[0-9=])[\w.~+/=-]{12,})",
            re.ASCII,
        ),
    ),
    (
        "password",
        lazy(
            r"(?:\bmysql(?:dump)?\b[^\n]{0,80}? -p|\bsshpass -p ?|\bcurl\b[^\n]{0,120}? (?:-u|--user) [\w.@-]{1,64}:)"
            r"(?P<value>[!-~]{4,})"
        ),
    ),
)
_NAMED = lazy(
    rf"(?i)(?:(?P<password>{lexicon.source('PASSWORD_LABEL')})|{lexicon.source('KEY_LABEL')})(?![a-z_])"
    rf"""(?P<link>["'*`]{{0,3}} ?(?:=>|:=|[:=：]) ?\*{{0,2}} ?|{lexicon.source("SECRET_LINK")}| ?){_VALUE}"""
)
_PLACEHOLDER = lazy(
    r"(?i)^(?:\[REDACTED|[$%][{(A-Z_]|[<{]|\*+$|x{3,}|\.{3}|your[-_]|(?:os|process|env|self|config|settings|request|req)[.\[]"
    r"|(?:none|null|true|false|str|string|bcrypt|argon2\w*|scrypt|pbkdf2|sha-?\d+|md5|base64|aes-?\d*|rsa-?\d*|utf-?8|oauth2?"
    r"|1password|[hr]s256|ed25519)$|[~.]?/\w+/|\.env|https?://)"
)
_CODE = lazy(r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+$|[A-Z]+(?:_[A-Z]+)+$")
_ORDINARY = frozenset(lexicon.words("NOT_A_PASSWORD"))


def _is_secret(value: str, link: str, password: bool, quoted: bool) -> bool:
    if _PLACEHOLDER.match(value) or _CODE.match(value):
        return False
    digits, letters = any(c.isdigit() for c in value), any(c.isalpha() for c in value)
    if not password:
        mixed = value != value.lower() and value != value.upper()
        return " " not in value and letters and len(value) >= (8 if digits else 20) and (digits or mixed)
    if len(value) < 4 or not (digits or letters):
        return False
    if not link.strip():
        return len(value) >= 6 and digits and value.isascii() and " " not in value
    if quoted or digits:
        return True
    if value.lower() in _ORDINARY or "password" in value.lower() or (value.islower() and "_" in value):
        return False
    # After "is", a participle or adverb is prose: "the password is compared ...".
    return not (link.startswith(" ") and link.isascii() and value.endswith(lexicon.words("PROSE_ENDINGS")))


def find_secrets(text: str) -> list[tuple[int, int, str]]:
    """(start, end, kind) of each secret, in order and not overlapping."""
    lowered = text.lower()
    if not any(map(lowered.__contains__, _HINTS)):
        return []
    spans = []
    for kind, pattern in _KNOWN:
        for match in pattern.finditer(text):
            group = match.lastgroup or 0
            if not (group and _PLACEHOLDER.match(match[group])):
                spans.append((*match.span(group), kind))
    position = 0
    while named := _NAMED.search(text, position):
        group = named.lastgroup or "bare"
        value = named[group]
        if group == "bare":
            value = value.partition("&")[0] if text[named.start() - 1] in "?&_" and "://" in text else value
            value = value.rstrip(".,;)]}\"'`") or value
        start = named.start(group)
        if _is_secret(value[:300], named["link"], bool(named["password"]), group != "bare"):
            spans.append((start, start + len(value), "password" if named["password"] else "key or token"))
            position = start + len(value)
        else:
            # A short value may hold the next name, as in token=x&password=y.
            position = start if len(value) < 300 else named.end()
    merged: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, kind))
    return merged


def redact(text: str) -> tuple[str, list[str]]:
    """The text with its secrets masked, and the kinds that were found."""
    pieces, kinds, position = [], [], 0
    for start, end, kind in find_secrets(text):
        pieces += [text[position:start], MASK]
        kinds.append(kind)
        position = end
    return "".join([*pieces, text[position:]]), kinds


def masked(text: str) -> str:
    return redact(text)[0]
