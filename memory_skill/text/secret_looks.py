"""How much a value looks like a secret, by its shape alone."""

import re

from . import lexicon
from .lexicon import source
from .patterns import YEAR, lazy

# A path or code, "swordfish", "blue-500", "hunter22", "Tul1p$21", "Zq8vN2xLp4Rt", and more than any value has.
HARMLESS, WORDS, NAME, MIXED, ODD, RANDOM, NEVER = range(7)


def on_simplified(regex: str) -> re.Pattern[str]:
    """A pattern for text that is in Simplified characters already.

    With its Chinese words escaped, `lazy` does not convert the whole text again at each call, which is quadratic.
    """
    return lazy(regex.encode("ascii", "backslashreplace").decode())


_KEY_SIZE = "(?:128|192|224|256|384|448|512|521|2048|3072|4096|25519)"
_FIGURE = rf"\d{{1,5}}(?:\.\d{{1,3}})?(?:%|{source('UNIT')})?"
STAND_IN = on_simplified(
    r"(?i:\[REDACTED|\*{3}|x{4}|^x+$|\.{3}|…|•|^<.*>$|^<[a-z]+$|^\{|\{\{|^%[(s]|^%\w+%|^\$[{(]|^\$env:|^#\{|^__\w+__$"
    rf"|^\[\D*\]$|^(?!.*[!@#$%&]).*(?:{source('PLACEHOLDER')}))"
    r"|^\$(?:[A-Z_]+\d?|[a-z_]+|[A-Z\d]+_\w+|[a-z]+(?:[A-Z][a-z]+)+)$"
)
_OTHER_THING = on_simplified(
    r"[a-z+]{2,12}://|(?:arn|vault|env|file|ssm|secret|sha\d+):|\$(?:2[aby]|argon2\w*|\d)\$"  # references, hashes
    r"|--[a-z][a-z\d-]+(?:=|$)|-[a-z]+$|![A-Za-z][a-z]+(?:[A-Z][a-z]+)*$|\^.*[\[(]|[a-z]+\|[a-z]"  # flags, rules
    r"|(?:\.{0,2}/|[A-Z]:\\)\.?[A-Za-z][a-z_.-]+(?:[/\\]|\d?$)|/[a-z\d_{}:-]+/[a-z][\w/{}:-]*$|~/"  # paths
    r"|[\w.@-]*[a-z]{2}(?>(?:/[a-z_.-]++[a-z\d]{0,2}+)+)/?$|[\w.@-]+/[\w./@-]+\.[a-z]{2,5}$|\.[a-z][\w.]*$"
    r"|[\w.@+-]+\.(?:md|txt|json|ya?ml|toml|ini|cf?g|conf|env|xml|csv|xlsx?|docx?|pdf|log|sql|db|pem|key|crt|pub|p12|pfx"
    r"|jks|kdbx|gpg|enc|zip|gz|png|jpg|svg|html|css|[jt]sx?|vue|py|go|rs|rb|java|sh|com|org|net|io|dev|cn|tw|local"
    r"|internal)(?:[:#/][\w/.-]*)?$"  # files, hosts, mail addresses
    r"|[A-Za-z_]++(?:(?:\.|::|->|\?\.)[A-Za-z_]+)+\d?!?$|(?:[A-Z]+|[a-z]+)\(\d*\)$"  # code
    r"|(?:[A-Za-z_]\w*\.)+\w+[(\[]|[A-Za-z_]+\d?[(\[<](?![\w)]*\d\w*[!@#$%]|\d+\)$)|[A-Z]+\d?(?:_[A-Z]+\d?)+$"
    r"|[A-Z]{2,8}-\d{1,5}$|CVE-|#(?:[\da-fA-F]{6}|\d{1,5}|[a-z][a-z\d/_-]*)$"  # tags, colours
    r"|[\w-]*[v@=^~<>-]\d+(?:\.[\dx]+)+[\w.+-]*$|\d+(?:[.:,]\d+)+[\w%/:-]*$|v\d+$"  # versions, numbers, dates
    rf"|{YEAR}[-/]\w\d?(?:[-/][\dTZ:.+-]+)?$|\d\d?/\d\d?/\d+$|(?i:[\d-]+(?:{source('UNIT')})$)"
    r"|(?i:(?>(?:(?:[bs]crypt|argon|pbkdf|hmac|sha|md|base|aes|rsa|sm|utf|oauth|oidc|saml|[hre]s|ed|x(?=509|25)"
    r"|ecdsa|poly|chacha|tls|pkcs|fido|gcm|cbc|pem|jwt|hex|uuidv?|auth|u?int|1password)"
    r"[#-]?(?:\d{1,5}(?:id)?)?[_/+-]?)+))$"  # ciphers
    rf"|[A-Z][A-Za-z]+-{_KEY_SIZE}(?:-[A-Z]+)*$"
    r"|[\da-f]{6,40}[~^]?\d?\.{2,3}(?:[\da-f]{6,40}|HEAD)$"  # commit ranges
    rf"|(?i:(?=.*[/~%<>=,+.])[~<>=+(-]{{0,2}}(?:{_FIGURE}[/~+,:x→-]{{1,2}}){{0,5}}{_FIGURE}\+?\)?$)"  # 12/12, 8~20, 95%
)
_FLIP = lazy(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))")
_NOISE = lazy(r"(?i)[b-df-hj-np-tv-xz]{7}|^[\da-f-]{16,}$|^[a-z\d+/]{14,}=+$|(?=[a-z]*\d)[a-z\d]{28}")
_SLUG = lazy(r"[a-z\d]+(?:[_.:/-]+[a-z\d]+)+|[A-Z\d]+(?:[_-][A-Z\d]+)+|[a-z]+(?:[A-Z][a-z]+)+V?\d?|\d+")
STOP = frozenset(lexicon.words("STOP_WORDS"))
_ORDINARY = STOP.union(lexicon.words("NOT_A_PASSWORD"))
PROSE = lexicon.words("PROSE_ENDINGS")
HASH = lazy(r"(?=\d*[a-f])(?:[\da-f]{7,12}|[\da-f]{40})")
UUID = lazy(r"[\da-f]{8}-[\da-f-]{27}")
CAPITALS = lazy(r"\d?[A-Z]{2,7}\d?(?:[-/#_+]\d?[A-Z]{2,7}\d?){0,2}")
"""A status or an acronym: FAIL, 3DES, SM4-CBC."""

_JOINT = lazy(r"[/\\,:|()\[\]{}]|\.\.+|[-=]>|=(?!=|$)|(?<=\w)\+(?=\w)")
_BASE64 = lazy(r"(?=.*[A-Z])(?=.*[a-z])[A-Za-z\d+/]{16,}=*")
_STAMP = lazy(
    rf"(?<![A-Za-z\d])(?:{YEAR}-?[01]\d-?[0-3]\d[T_-][\d:.-]{{4,}}Z?|{YEAR}-[01]\d-[0-3]\d"  # a time
    r"|[\da-f]{8}-[\da-f-]{27}"  # a UUID
    r"|(?=(?:[a-f]*+\d++[a-f]|\d*+[a-f]++\d++[a-f]))[\da-f]{7,12})(?![A-Za-z\d])"  # a short hash
)
_REFERENCE = lazy(
    r"[A-Z]{2,5}[#-]?\d{1,5}(?:-[A-Z\d]{1,5}){0,3}|#\d+"  # a standard or a ticket
    r"|[a-z]{2,}@(?:\d\d?|[a-z][a-z-]+\d*)"  # a package's version, or a user at a host
    rf"|[A-Za-z]{{1,12}}-?{_KEY_SIZE}(?:[rk]1)?|[\dx]+@\dx"  # an algorithm, a picture's size
    r"|0x[\dA-Fa-f]{1,16}|[\dA-F]{40}"  # an address, a key's fingerprint
)
_WORD = lazy(r"[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}|[A-Z][aeiou][a-z]|(?<=[a-z]{3})[A-Z]\d(?=[A-Z][a-z]{3})")


def look(value: str) -> int:
    """How much a value looks like a secret, where its label plainly gives it, as in `password: VALUE`."""
    core = value.rstrip("!?")
    if len(value) < 4 or STAND_IN.search(value) or _OTHER_THING.match(core) or not any(map(str.isalnum, value)):
        return HARMLESS
    if " " not in value and value.isascii():
        flips = len(_FLIP.findall(re.sub(r"(?<![^_./-])[^\W_]{1,3}(?![^_./-])", "", value)))  # not those of k8s-e2e
        if len(value) >= 10 and (flips >= max(3, len(value) // 10) or (len(value) >= 16 and _NOISE.search(value))):
            return RANDOM
        slug = flips < 3 and _SLUG.fullmatch(value)
        if len(value) >= 6 and not slug and re.search(r"[\d@#$%^&]|!.|[A-Z].*!", value):
            return ODD if flips >= 3 or re.search(r"[!@#$%^&*]|[a-zA-Z][013-57][a-z]{2}", value) else MIXED
        if re.search(r"\d", value):
            return NAME
    words = re.split(r"[ _-]", core.lower())
    common = sum(word in _ORDINARY for word in words) * 2 >= len(words)
    return HARMLESS if common and (" " in value or len(words) < 3) else WORDS


def look_of_a_guess(value: str) -> int:
    """How much a value that only stands near a label looks like a secret.

    Lists, paths and links count by their parts, and names count less.
    """
    whole = look(value)
    if whole < MIXED or UUID.fullmatch(value) or HASH.fullmatch(value):
        return whole
    if whole == RANDOM and _BASE64.fullmatch(value) and not (_is_identifier(value) or _REFERENCE.fullmatch(value)):
        return whole
    parts = _JOINT.split(_STAMP.sub("/", value))
    return min(whole, max(map(_look_of_a_part, parts)))


def _look_of_a_part(part: str) -> int:
    found = look(part)
    if found < MIXED:
        return found
    if _REFERENCE.fullmatch(part) or HASH.fullmatch(part) or not re.search("[A-Za-z]", part):
        return NAME
    if found < RANDOM and not re.search(r"\d", part):
        return MIXED if re.search(r"\w[!@#$%^&*]+\w|[a-z][A-Z].*!", part) else NAME  # not "Thanks!" or "@ana"
    if _is_identifier(part):
        return MIXED if part.isalnum() and part[-1].isdigit() else NAME
    return found


def _is_identifier(text: str) -> bool:
    """Whether three words or more make up most of a text, as in useS3BackupStore or TLS_RSA_WITH_AES_128."""
    words = _WORD.findall(text.lower() if "_" in text and text.isupper() else text)
    letters = sum(map(str.isalpha, text))
    return len(words) >= 3 and sum(map(len, words)) >= 0.7 * letters and not re.search(r"[!@#$%^&*]", text)
