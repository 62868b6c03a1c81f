"""Finding and masking secrets: tokens of a known shape, and values that their label and their own look both mark.

The more a label vouches for a value, and the closer it stands, the less like a secret the value need look.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from . import lexicon
from .lexicon import source
from .patterns import MASK, YEAR, lazy, simplified
from .secret_looks import (
    CAPITALS,
    HARMLESS,
    HASH,
    MIXED,
    NAME,
    NEVER,
    ODD,
    PROSE,
    RANDOM,
    STAND_IN,
    STOP,
    UUID,
    WORDS,
    look,
    look_of_a_guess,
    on_simplified,
)

Span = tuple[int, int, str]

# Where it stands: in a setting, after ":" or "is", beside the label, after a later "to", anywhere in the clause.
_SETTING, _STATED, _BESIDE, _LINKED, _NEAR = range(5)
# The least look that each kind of label needs in each place. The first four may end a longer word, as in PGPASSWORD.
_NEEDS = {
    "PHRASE": (WORDS, WORDS, MIXED, MIXED, ODD),
    "PASSWORD": (WORDS, WORDS, MIXED, MIXED, ODD),
    "KEY": (WORDS, MIXED, MIXED, ODD, RANDOM),
    "TOKEN": (MIXED, MIXED, RANDOM, RANDOM, RANDOM),
    "SHORT_PASSWORD": (WORDS, WORDS, MIXED, MIXED, ODD),
    "CODE": (NAME, NAME, RANDOM, NEVER, NEVER),
    "VAGUE": (MIXED, MIXED, ODD, NEVER, NEVER),
    "CREDENTIALS": (MIXED, ODD, RANDOM, RANDOM, NEVER),
    "LOGIN": (RANDOM, NEVER, NEVER, NEVER, NEVER),
    "USER": (NEVER,) * 5,
    "BARE_KEY": (RANDOM, RANDOM, RANDOM, RANDOM, NEVER),
}
_SURELY_PASSWORDS = ("PHRASE", "PASSWORD", "SHORT_PASSWORD", "CODE")
_PASSWORDS = (*_SURELY_PASSWORDS, "VAGUE", "LOGIN", "USER")
_PAIRED = ("PASSWORD", "SHORT_PASSWORD", "CREDENTIALS", "LOGIN")

# A cheap first pass, since most text holds no secret.
_WEAK = ("TOKEN", "CODE", "CREDENTIALS", "LOGIN", "USER", "BARE_KEY")  # ignored unless something odd is near
_HINTS = lexicon.hints("SECRET_HINTS", *(f"{kind}_LABEL" for kind in _NEEDS if kind not in _WEAK))
_WEAK_HINTS = lexicon.hints("WEAK_SECRET_HINTS", *(f"{kind}_LABEL" for kind in _WEAK))
_ANY_HINT = on_simplified("|".join(map(re.escape, sorted({*_HINTS, *_WEAK_HINTS}))))
_LABEL_REACH = 24  # no label starts or ends further than this from its hint
_ODDITY = lazy(
    r"[A-Za-z][_.-]?[\d!@#$%^&*][!-~]|[\d!@#$%^&][A-Za-z]|\d[\d-]{3}|[a-z][A-Z]{2}|[A-Za-z]{16}| / |[a-z]{4}\d"
)
_TOKENS = {
    "sk-": r"(?=[\w-]{0,200}[A-Za-z0-9]{12})(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}",
    "sk_live_ sk_test_ rk_live_ rk_test_ LTAI": r"[A-Za-z0-9]{12,}",
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- ya29. GOCSPX- dckr_pat_ hvs. pypi-Ag": r"\w[\w-]{18,}",
    "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-": r"\d[\w-]{9,}",
    "AKIA ASIA": r"[0-9A-Z]{16}",
    "AIza sntrys_ glsa_ ATATT PMAK- AGE-SECRET-KEY- tskey- dp.st.": r"[\w=.-]{29,}[\w=]",
    "hf_ npm_ gsk_ whsec_ xai- AKID shpat_ shpss_ dop_v1_ dapi lin_api_ ntn_ sbp_ r8_ pplx- tvly-": r"[A-Za-z0-9]{24,}",
    "SG.": r"[\w-]{16,}\.[\w-]{16,}",
    "eyJ": r"[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
}
_ARGUMENT = r"""["']?(?P<value>(?![-"'])[!#-&(-_a-~]{4,})"""
_KEY_LINE = r"[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_SHAPES = [(hints.split(), kind, lazy(regex, re.ASCII)) for hints, kind, regex in (
    *((starts, "API key", rf"(?<![\w-])(?:{'|'.join(starts.replace('.', '[.]').split())}){rest}")
      for starts, rest in _TOKENS.items()),
    (":AA", "token", r"(?<!\d)\d{8,10}:AA[\w-]{30,}"),
    ("-----BEGIN", "private key",
     rf"-----BEGIN {_KEY_LINE}(?:(?:(?!-----|\n[-*+] )[\s\S]){{0,8000}}-----END {_KEY_LINE}|(?:\s+[\w+/=]{{16,}})+)"),
    ("://", "URL credential",
     r"://[^\s/:]{0,100}:(?P<value>(?!\d{1,5}[/?])[!-~]{1,200}?)@(?=[\w\[.${<-]{1,253}+(?![^\s/]{0,200}@|/[\w/]{0,30}@[a-z]))"),
    ("://", "URL credential", r"://(?P<value>(?=[a-zA-Z]{0,99}\d)[a-zA-Z0-9]{24,})@"),
    ("@tcp(", "URL credential", r"\w:(?P<value>[^\s:]{3,100})@tcp\("),
    ("hook", "token", r"(?:hooks\.slack\.com/services/|/api/webhooks/(?=\d)|/bot/v2/hook/)(?P<value>[\w/-]{20,})"),
    ("mysql mariadb", "password", rf"\b(?:mysql|mariadb)(?:dump|admin)? (?:[^\n]{{0,120}}? )?-p{_ARGUMENT}"),
    ("sshpass login mongo", "password",
     rf"\b(?:sshpass|\w{{2,9}} login|mongo(?:sh|dump|restore)?) (?:[^\n|;&]{{0,120}}? )??-p ?{_ARGUMENT}"),
    ("sqlplus", "password", r"\bsqlplus (?:-\w+ )?\w+/(?P<value>[^\s@]{4,})"),
    ("-SecureString", "password", rf"To-SecureString (?:-String )?(?=[\"']){_ARGUMENT}"),
    ("redis-cli", "password", rf"\bredis-cli (?:[^\n|;&]{{0,120}}? )?-a {_ARGUMENT}"),
    ("curl", "password", rf"""\bcurl (?:[^\n]{{0,200}}?\s)?(?:-u|--user) ?["']?[\w.@-]{{1,64}}:{_ARGUMENT}"""),
)]  # fmt: skip
_SHAPE_HINTS = [hint for hints, _, _ in _SHAPES for hint in hints]

# Words end where the case changes too, as in dbPassword.
_START = r"(?-i:(?<![A-Za-z0-9])|(?<=[a-z])(?=[A-Z])|(?![A-Za-z]))"
_END = r"(?-i:(?<=[a-z])(?![a-z])|(?<![A-Za-z])|(?![A-Za-z]))"
_SPACE = r"[^\S\n]*+"
_LONG, _SHORT = ("|".join(f"(?P<{k}>{source(f'{k}_LABEL')})" for k in part) for part in ([*_NEEDS][:4], [*_NEEDS][4:]))
_LABEL = on_simplified(
    rf"(?i)(?:{_LONG}|{_START}(?:{_SHORT})){_END}(?-i:(?<=[A-Za-z])(?>(?:[_.-]{{0,2}}[A-Za-z0-9]{{1,20}}+){{0,4}}))?"
)
_ABOUT = on_simplified(rf"(?i){_START}(?:{source('ABOUT_A_SECRET')}){_END}")
_OTHER_KEY = on_simplified(rf"(?i){_START}(?:{source('OTHER_KEY')})$")
_LINK = rf"{_SPACE}{_START}(?:{source('SECRET_LINK')})"
_GAP = on_simplified(
    rf"""(?i)(?:(?!'s )["'`*_\]」】\\]){{0,4}}(?: ?[(（][^()（）\n]{{1,30}}[)）](?= ?[:：]|{_LINK}))?"""
    rf"""(?:(?P<setting>(?::? ?&?(?:secret)?str(?:ing)?)?{_SPACE}(?::=|=>|={{1,3}}|＝)|>|:-"""
    rf"""|[,{{\s]{{1,20}}"?(?:value|default)"? *[:=])"""
    rf"|(?P<stated>{_SPACE}(?:[:：→]|->)|(?:{source('SECRET_OWNER')})??(?:{_LINK}[:：]?|(?::| =)(?= )))"
    rf"""|[(,] ?(?=["'])|{_SPACE}[|—–-](?= )|\|)?(?:[*_]{{1,2}}(?= ))?{_SPACE}"""
    # A value on the next line stands alone there, so that no match reaches the next list item or setting.
    rf"""(?:(?(stated)|(?(setting)|(?!)))(?:[|>][+-]?)?(?:#.{{0,2000}})?\r?\n{_SPACE}(?:```\w*\r?\n{_SPACE})?"""
    rf"(?=(?![A-Za-z_]+=(?!=))[^\s#|>-]\S{{0,999}}+(?<!:){_SPACE}(?:\n|$)))?"
    r"""(?:(?:bearer|basic|token|bot|apikey) (?=[!-~]{8})|<!\[CDATA\[|[\[\\](?=["']))?"""
)
_VALUE = lazy(
    r"""(?:\*\*|\*(?=[^\s*]{1,99}\*(?!\w)))?(?:[bfr]?"(?P<double>(?:[^"\n]|"(?<=\\")(?=\w)){1,300}?)\\?"(?!\w)"""
    r"""|[bfr]?'(?P<single>[^'\n]{1,300})'|`(?P<ticked>[^`\n]{1,300})`"""
    r"|[“‘「『【](?P<wide>[^”’」』】\n]{1,300})[”’」』】]"
    r"""|["'`]?(?P<bare>(?:(?![;&,][A-Za-z][\w ]{0,30}=|,["']|</|<!--|<br|\]\]>|\*\*|["'`](?!\w)"""
    r"|\|(?:\s|$))[!-~]){1,300}))"
)
_RUN, _REST = lazy(r"[:=][\w+/=.:-]{300,}", re.ASCII), lazy(r"[\w+/=.:-]*", re.ASCII)
_PHRASE = lazy(r"[a-z]{3,12}(?: [a-z]{3,12}){2,23}|\d{3,4}(?: \d{3,4})+")
_CLAUSE = on_simplified(
    rf"(?i)(?:(?!(?<!\.)[.!?;] |\[REDACTED|(?<!value)=)[^\n。；！？|]"
    rf"|[.!?。！？](?= ?(?:{source('SECRET_AGAIN')}))){{0,70}}"
)
_CANDIDATE = lazy(r"(?:(?<![!-~])|(?<=[^!-~]\()|(?<=[a-z][:,])(?!/))(?=[!-~]{0,40}?[\d!@#$%&A-Z])[!-')-~]|[“「]")
_LOOSE_LINK = on_simplified(rf"""(?i)(?:{source("LOOSE_LINK")}|[:：→]|->) *$""")
_NAMED = on_simplified(rf"""(?i)(?:{source("NAME_BEFORE")})[ "'`“「(（#]*$""")
_BEFORE = on_simplified(rf"""(?i)(?<![!-~])[!-~]{{6,}}+(?:{source("SECRET_BEFORE_LABEL")})$""")
_PAIR = on_simplified(
    rf"(?i)(?P<far>(?:(?!\. )[^\n。|]){{0,50}}?)(?P<stated>{_LINK}[:：]?|(?<![!-~]{{20}})[:：=])?[ *`(（\"']{{0,4}}"
    rf"""(?<![a-z0-9_/.@-])(?P<user>(?a:[a-z][\w.@+-]{{1,40}}+|\d{{5,11}}))["'`*]{{0,2}}"""
    rf"(?:(?P<slash> ?[/／] ?|:(?! ))|(?P<joined>{source('PAIR_LINK')})|[,，、] *+| ++)"
    rf"(?=(?!\()[!-~]{{0,40}}?[\d!@#$%&]|(?<=/ )[a-z])"
)
_IN_A_NAME = lazy(r"(?:_|(?P<flag>(?<!\S)--[a-z-]*))$")
_LISTED = on_simplified(rf"(?i)(?:，|(?:{source('LOGIN_LABEL')}) \S+(?:,|{source('PAIR_LINK')})?) ?$")
_AFTER_A_USER = on_simplified(rf"(?i)(?:{source('LOGIN_LABEL')})\W{{0,2}}[:：=][ *]*\S+[\s,;，/|*-]+$")
_WHAT_PASSED = lazy(r"^[\da-f]+$|[/:=(]|_.*_|^[A-Za-z]{3,}[_.-].*[#@]")  # a hash, a path, a call or a test's name
_ANSWER = lazy(
    r"[^\n?？]{0,60}[?？]\s{0,4}(?:[-*>] )?(?:\*{0,2}\w{1,12}\*{0,2}[:：]\*{0,2} ?)?(?=[!-~]{6,80}[^\S\n]*(?:\n|$))"
)
"""From a label to the lone value that answers its question, as in a chat that was written down."""
_NESTED = lazy(r"\r?\n ++([\w.-]++): *+(.{0,300})")
_SYMBOL, _BLANK = lazy(r"[!-~]{2,40}?[!@#$%^&]"), lazy(r"\W{0,4}\s*")
_ENDS = on_simplified(rf"(?i){_SPACE}(?:$|[^\w\s]|\n|\w+=)|{source('AFTER_A_PASSWORD')}")
_UNIT = on_simplified(rf"(?i) ?(?:{source('UNIT')})")
_OWN_ID = lazy(r"\[[0-9a-hjkmnp-tv-z]{8}\]|`[0-9a-hjkmnp-tv-z]{8}`")
_COMMENT = lazy(r"""<!--(?>(?: [a-z_]+: ?(?:"[^"<>\n]*+"|[^\s"<>]++))+) -->""")
_COMMENT_VALUE = lazy(r'(?<=:")[^"]+(?=")|(?<=:)[^\s"]{12,}')
_TABLE = lazy(
    r"(?m)^(?:[^\n|]*+\|.*\n)(?:(?! *+(?:[-*+]|\d+[.)]) )[^\n|]*+\|.*\n?)+"
    r"|^(?>(?:[\w ]++[,\t])+)[\w ]++\r?\n(?:\w[^\n,\t]*+[,\t].*\n?)+"
)


def _labels(text: str) -> Iterator[re.Match[str]]:
    """Each label in order. The pattern is slow, so it is tried only around the hints."""
    lowered, position, at = text.replace("İ", "I").lower(), 0, 0  # İ would become two characters
    while at < len(text) and (hint := _ANY_HINT.search(lowered, at)):
        at = hint.start() + 1
        near = _LABEL.search(text, max(position, at - _LABEL_REACH), at + _LABEL_REACH)
        if near and near.start() < at and (label := _LABEL.match(text, near.start())):
            yield label
            position = label.end(label.lastgroup or 0)
            if run := _RUN.match(text, position):
                position = run.end() - 40  # or each label inside it would have the rest judged again
            at = position


def _look_in_place(value: str, kind: str, link: int) -> int:
    """How much a value looks like a secret here. Only a setting or a stated password is taken at its word."""
    is_given = (link == _SETTING and kind != "VAGUE") or (link == _STATED and kind in _SURELY_PASSWORDS)
    looks = look(value) if is_given else look_of_a_guess(value)
    if looks == WORDS and (
        _LABEL.fullmatch(value.rstrip("!?")) or (0 < value.count(" ") < 11 and _LABEL.search(value))
    ):
        return HARMLESS  # it speaks of a secret
    return looks


def _bare_value(text: str, match: re.Match[str], kind: str) -> str:
    """An unquoted value, less the sentence's punctuation, and with the next words of a phrase or a number."""
    value, start = match["bare"], match.start("bare")
    unopened = "".join(closing for opening, closing in ("()", "[]", "{}") if opening not in value)
    phrase = _PHRASE.match(text, start)
    words = phrase[0].split() if phrase else []
    uncommon = len(words) > 3 and STOP.isdisjoint(words) and not any(word.endswith(PROSE) for word in words)
    if words and (kind == "PHRASE" or uncommon or len(set(map(len, words))) == 1):
        return " ".join(words)
    return value.rstrip(".,;:" + "*" * (start > match.start()) + unopened)


def _judge(text: str, at: int, kind: str, link: int, need: int = 0, limit: int = 0) -> Span | None:
    """The value that starts here, if it looks enough like a secret for such a label and link."""
    need = need or _NEEDS[kind][link]
    match = need < NEVER and _VALUE.match(text, at, limit or len(text))
    if not match or _OWN_ID.search(text, max(0, at - 1), at + 12):
        return None
    group = match.lastgroup or 0
    start, bare = match.start(group), group == "bare"
    value = _bare_value(text, match, kind) if bare else match[group]
    end, looks = start + len(value), _look_in_place(value, kind, link)
    if value.replace(" ", "").replace("-", "").rstrip("#").isdigit():
        counted = _UNIT.match(text, end) or (link >= _BESIDE and re.fullmatch(YEAR, value))
        is_plain = len(value) >= 6 and value.isdigit() and _ENDS.match(text, end)
        chosen = kind in _SURELY_PASSWORDS or (kind in _PASSWORDS and is_plain)
        found: object = looks and link < _NEAR and not counted and (chosen or len(value) >= 20)
    elif bare and CAPITALS.fullmatch(value) and kind != "CODE" and "=" not in text[max(0, at - 2) : at]:
        found = False
    elif looks == WORDS and bare:
        # A plain word ends its clause, and is neither a participle nor the name of a variable.
        prose = (link != _SETTING or value.endswith(PROSE[0])) and value.lower().endswith(PROSE)
        code = re.search(r"_|[a-z][A-Z]", value) and (_LABEL.search(value) or text.startswith((",", ")", ";"), end))
        found = looks >= need and _ENDS.match(text, end) and not (prose or code)
    else:
        if UUID.fullmatch(value):
            hashed = link == _NEAR or kind == "BARE_KEY"
        else:
            hashed = bool(HASH.fullmatch(value)) and (link == _NEAR or len(value) < 9)
        another = re.match(r"[A-Za-z_-]+=(?!=|$)|#[A-Za-z][\w/-]*$", match[0])  # setting, or an entry's tag
        found = looks >= need and not (link >= _BESIDE and (hashed or another))
        if found and kind == "VAGUE" and text[at - 1] != "=":
            found = not _WHAT_PASSED.search(value) and (looks >= ODD or not bare or _ENDS.match(text, end))
    if found and len(match[group]) == 300 and (rest := _REST.match(text, end)):
        end = rest.end()
    return (start, end, "password" if kind in _PASSWORDS else "key or token") if found else None


def _kind(text: str, label: re.Match[str]) -> str:
    """The kind of a label. Empty for one such as `partition_key` or `password_file`, which only looks like it."""
    kind, start, end = label.lastgroup or "", label.start(), label.end()
    other = kind.endswith(("TOKEN", "BARE_KEY")) and _OTHER_KEY.search(text, max(0, start - 16), start)
    about = _ABOUT.search(text, label.end(kind), end) or _ABOUT.match(text, end + text.startswith(" ", end))
    names_an_id = label[0].lower().endswith("id") and UUID.match(text, end + 1)
    in_a_path = text[start - 1 : start] == "/" == text[end : end + 1]
    if kind == "VAGUE" and _is_a_password(text, label):
        kind = "SHORT_PASSWORD"
    return "" if other or about or names_an_id or in_a_path else kind


def _is_a_password(text: str, label: re.Match[str]) -> bool:
    """Whether `pass` means a password, as in DB_PASS, `--db-pass` and "user: ana, pass:", but not `first_pass:`."""
    lead = max(0, label.start() - 60), label.start()
    named = _IN_A_NAME.search(text, *lead)
    if named and (named["flag"] or label[0].isupper() or ":" not in text[label.end() : label.end() + 2]):
        return True
    return bool(_AFTER_A_USER.search(text, *lead))


def _pair(text: str, at: int, kind: str, least: int, limit: int = 0) -> Span | None:
    """The password in "ana / hunter22". The less the words before say that it is a pair, the odder it must look."""
    if not (pair := _PAIR.match(text, at, limit or len(text))) or _ABOUT.fullmatch(pair["user"]):
        return None
    if text.startswith("//", pair.end()):
        return None  # a link
    if pair["stated"] or not pair["far"].strip():
        spaced = pair["slash"] == " / " and (pair["stated"] or limit) and text[pair.end()].islower()
        after_chinese = not text[at - 1].isascii() and kind not in ("LOGIN", "USER")
        marked = pair["stated"] or pair["slash"] or text[pair.end()] in "\"'" or after_chinese
        need = WORDS if spaced else MIXED if marked else ODD
    else:
        need = ODD if pair["slash"] or pair["joined"] or _SYMBOL.match(text, pair.end()) else NEVER
    if not (span := _judge(text, pair.end(), "LOGIN", _NEAR if need > MIXED else _BESIDE, max(need, least), limit)):
        return None
    value = text[span[0] : span[1]]
    is_a_series = re.sub(r"\d+", "0", value) == re.sub(r"\d+", "0", pair["user"]) and value != pair["user"]  # web1/web2
    return None if is_a_series or (value.isdigit() and not (pair["stated"] or pair["slash"])) else span


def _values(text: str, label: re.Match[str], kind: str, odd: bool) -> Iterator[Span | None]:
    """The secrets that one label marks. `odd` says that something unlike a word stands near it."""
    gap = _GAP.match(text, label.end())
    assert gap
    quoted = text.startswith(('"', "'"), gap.end())
    setting = gap["setting"] or (gap["stated"] and (label[0].isupper() or quoted) and gap["stated"].strip() == ":")
    lead = max(0, label.start() - 40), label.start()
    named = _IN_A_NAME.search(text, *lead)
    listed = gap[0] == " " and ((named and named["flag"]) or _LISTED.search(text, *lead))  # user ana, password plum
    link = _SETTING if setting else _STATED if gap["stated"] or listed else _BESIDE
    # DB_TOKEN is surely a setting's name, while password_strength may be about anything.
    need = _NEEDS[kind][link]
    if kind == "VAGUE" and "=" not in gap[0] and label[0].isupper():
        need = NEVER if link == _BESIDE else ODD  # PASS is a verdict, and what follows says what passed
    elif label[0].isupper() and need == MIXED and (setting or "|" in gap[0]) and kind not in ("CREDENTIALS", "VAGUE"):
        need = NAME
    elif link == _BESIDE and label[0].isascii() and not re.search(r"[\s(,|]", gap[0]):
        need = NEVER  # the label is a piece of some longer token
    elif label.end() > label.end(label.lastgroup or 0) and not (label[0].isupper() and gap["setting"]):
        need = max(need, NAME)
    yield (first := _judge(text, gap.end(), kind, link, need))
    if not odd:
        return
    if kind in _PAIRED and not (first and first[1] - first[0] > 12):
        yield _pair(text, label.end(), kind, WORDS if kind in _PAIRED[2:] else MIXED)
    elif kind == "USER" and text[label.end() : label.end() + 1] in " /:":
        yield _pair(text, label.start(), kind, MIXED, label.end() + 40)
    if first or _NEEDS[kind][_LINKED] == NEVER or not (clause := _CLAUSE.match(text, label.end())):
        return
    if kind in _SURELY_PASSWORDS and (answer := _ANSWER.match(text, label.end())):
        yield _judge(text, answer.end(), kind, _NEAR)
    at = gap.end()
    while gap["stated"] and at - gap.end() < 600 and (child := _NESTED.match(text, at)):
        yield (
            None
            if _ABOUT.search(child[1])
            else _judge(text, child.start(2), kind, _NEAR, min(_NEEDS[kind][_NEAR], RANDOM))
        )
        at = child.end()
    for found in _CANDIDATE.finditer(text, gap.end() + 1, clause.end() + 44):
        if (at := found.start()) >= clause.end():
            break
        since = max(label.end(), at - 24)
        linked = _LOOSE_LINK.search(text, since, at)
        last = (linked.start() if linked else at) - 2  # "commit 9fceb02x" and "the build is R2025b" name their own
        if not (_NAMED.search(text, since, at) or any(x.end() >= last for x in _ABOUT.finditer(text, since, at))):
            yield _judge(text, at, kind, _LINKED if linked else _NEAR)
    if before := _BEFORE.search(text, max(0, label.start() - 120), label.start()):
        yield _judge(text, before.start(), kind, _LINKED)


def may_name_a_secret(text: str) -> bool:
    """Whether a Simplified text has any of the hints, as every text with a label does."""
    return any(map(text.lower().__contains__, (*_HINTS, *_WEAK_HINTS)))


def labels_in(text: str) -> Iterator[tuple[int, bool]]:
    """Where each word that names a secret ends, and whether it means a password. The text is Simplified."""
    for label in _labels(text):
        if (kind := _kind(text, label)) not in ("", "LOGIN", "USER"):
            yield label.end(), kind in _SURELY_PASSWORDS


def _cell_kind(cell: str) -> str:
    labels = [*_LABEL.finditer(cell := re.split("[(（]", cell)[0].strip(" *`\r"))]
    return _kind(cell, labels[-1]) if labels and labels[-1].end() == len(cell) else ""


def _cells(text: str) -> Iterator[Span | None]:
    """Values under a label in a table's first line. The separator line plays no part, as an entry has none."""
    for table in _TABLE.finditer(text):
        header, *rows = table[0].split("\n")
        mark = "|" if "|" in header else "\t" if "\t" in header else ","
        names = header.split(mark)
        if MASK in header or any(look(name.strip(" *`\r")) >= MIXED for name in names):
            continue  # a row of values, in a table that has no header
        kinds, at = [*map(_cell_kind, names)], table.start() + len(header) + 1
        for row in rows:
            beside = ""
            for column, cell in enumerate(row.split(mark)):
                if kind := "".join(kinds[column : column + 1]) or (cell.islower() and beside):
                    pair = kind in _PAIRED and "/" in cell and _pair(text, at, kind, WORDS, at + len(cell))
                    link = _BESIDE if kind in ("TOKEN", "VAGUE") else _STATED  # often a design's, or verdicts
                    yield pair or _judge(text, at + len(cell) - len(cell.lstrip()), kind, link, 0, at + len(cell))
                at, beside = at + len(cell) + 1, _cell_kind(cell) if len(names) < 5 else ""


def _spans(text: str) -> Iterator[Span | None]:
    for hints, kind, pattern in _SHAPES if any(map(text.__contains__, _SHAPE_HINTS)) else ():
        for match in pattern.finditer(text) if any(map(text.__contains__, hints)) else ():
            value = match[match.lastgroup or 0]
            if kind == "private key" or not (STAND_IN.search(value) or (value.isalpha() and _LABEL.fullmatch(value))):
                yield (*match.span(match.lastgroup or 0), kind)
    holds = text.lower().__contains__
    if not (any(map(holds, _HINTS)) or (any(map(holds, _WEAK_HINTS)) and _ODDITY.search(text))):
        return
    label = None
    for label in _labels(text):
        reach = (_BLANK.match(text, label.end()) or label).end() + 120
        odd = bool(_ODDITY.search(text, max(0, label.start() - 60), reach))
        if (odd or label.lastgroup not in _WEAK) and (kind := _kind(text, label)):
            yield from _values(text, label, kind, odd)
    if label and "\n" in text:
        yield from _cells(text)


def _outside_comments(text: str) -> list[Span]:
    spans: list[Span] = []
    # Our comments are no part of the sentence around them. Each of their values is a text of its own.
    comments = [comment.span() for comment in _COMMENT.finditer(text)] if "<!--" in text else []
    for value in (value for comment in comments for value in _COMMENT_VALUE.finditer(text, *comment)):
        spans += [(value.start() + a, value.start() + b, kind) for a, b, kind in filter(None, _spans(value[0]))]
    plain = _COMMENT.sub(lambda comment: " " * len(comment[0]), text) if comments else text
    for start, end, kind in filter(None, _spans(plain)):
        for comment in _COMMENT.finditer(text, start, end) if comments else ():  # within a key of several lines
            spans.append((start, comment.start() - 1, kind))
            start = comment.end()
        spans.append((start, end, kind))
    return spans


def _between(text: str, spans: list[Span]) -> Iterator[tuple[int, int]]:
    return zip([0, *(span[1] for span in spans)], [*(span[0] for span in spans), len(text)], strict=True)


def _replace(text: str, spans: list[Span]) -> str:
    return MASK.join(text[start:end] for start, end in _between(text, spans)) if spans else text


def _before_masking(text: str, masks: list[Span], found: list[Span]) -> list[Span]:
    """Where spans that were found in the masked text lie in the text itself."""
    pieces = [*_between(text, masks)]
    starts = [0, *accumulate(end - start + len(MASK) for start, end in pieces)]

    def place(at: int) -> int:
        number = bisect_right(starts, at) - 1
        start, end = pieces[number]
        return min(start + at - starts[number], end)

    return [(place(start), place(end), kind) for start, end, kind in found]


def find_secrets(text: str) -> list[Span]:
    """(start, end, kind) of each secret, in order and not overlapping."""
    merged: list[Span] = []
    # A mask can bring a value within a label's reach. Looking again keeps masked text from being reported later.
    for _ in range(4):
        if not (found := _outside_comments(simplified(_replace(text, merged)))):
            break
        if merged:
            found = _before_masking(text, merged, found)
        spans, merged = sorted(merged + found), []
        for start, end, kind in spans:
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
            else:
                merged.append((start, end, kind))
    return merged


def redact(text: str) -> tuple[str, list[str]]:
    """The text with its secrets masked, and the kinds that were found."""
    spans = find_secrets(text)
    return _replace(text, spans), [kind for _, _, kind in spans]


def masked(text: str) -> str:
    return redact(text)[0]
