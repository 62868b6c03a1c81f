"""Text as search terms: stems, identifiers whole and split, Chinese characters and bigrams."""

from __future__ import annotations

import unicodedata
from functools import lru_cache

import Stemmer

from .patterns import lazy

# Written as "not anything else", and kept apart, because a wide range is slow to compile.
_IDEOGRAPHS = lazy(r"([^\W\x00-\u303f]+)")
_RUN = lazy(r"[^\W_]+(?:[-_./@:'+]{1,2}[^\W_]+){0,12}(?:\+\+|#)?")
_PART = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_LONGEST_TERM = 80

STOP_WORDS = frozenset(
    """a about above after again all also am an and any anything are as at be because been before being below between
    both but by can could did do does doing done down during each either else etc ever few for from further get gets
    got had has have having he her here hers herself him himself his how i if in into is it its itself just let lets
    may me might more most much must my myself no nor not of off on once one only or other others our ours out over own
    please really s same shall she should so some something such t than that the their theirs them themselves then there
    these they thing things this those through to too under until up upon us very was we were what when where whether
    which while who whom whose why will with would yet you your yours yourself dont doesnt didnt isnt cant wont im ive
    """.split()
)
STOP_CHARACTERS = frozenset(
    "的了是在和与及或也都就还又很太吗呢吧啊呀嘛么什哪怎这那些我你他她它们个之其把被给对从向为以于而且但着过请"
)
STOP_BIGRAMS = frozenset("什么 怎么 怎样 如何 哪些 哪个 是否 可以 一下 一个 进行 具体 为何 多少 时候 帮我 请问".split())
# The stemmer knows suffixes only.
_IRREGULAR = {
    form: forms[0]
    for forms in map(
        str.split,
        """go went gone,buy bought,build built,break broke broken,bring brought,choose chose chosen,come came,
        draw drew drawn,drive drove driven,eat ate eaten,feel felt,find found,fly flew flown,forget forgot forgotten,
        give gave given,grow grew grown,hear heard,hold held,keep kept,know knew known,lose lost,make made,meet met,
        pay paid,run ran,say said,see saw seen,sell sold,send sent,sing sang sung,sleep slept,speak spoke spoken,
        spend spent,swim swam,take took taken,teach taught,tell told,think thought,throw threw thrown,wear wore worn,
        win won,write wrote written,begin began begun,catch caught,ride rode ridden,freeze froze frozen,hide hid hidden,
        child children,person people,man men,woman women,mouse mice,foot feet,tooth teeth,index indices""".split(","),
    )
    for form in forms[1:]
}


def fold(text: str) -> str:
    """Full-width forms and curly apostrophes as their plain ones."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'")


def is_ideographic(term: str) -> bool:
    return term[0] >= "\u3040"


def stem_all(words: list[str]) -> list[str]:
    # A stemmer keeps state, so threads cannot share one.
    return list(Stemmer.Stemmer("english", 0).stemWords([_IRREGULAR.get(word, word) for word in words]))


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    return stem_all([word])[0]


def runs(text: str) -> list[str]:
    """Words, identifiers and unbroken stretches of Chinese."""
    return _RUN.findall(text if text.isascii() else " ".join(_IDEOGRAPHS.split(fold(text))))


@lru_cache(maxsize=65536)
def _word_terms(run: str) -> tuple[str, ...]:
    if "'" in run:
        head, _, tail = run.partition("'")
        if tail.lower() == "t":
            return ()
        run = head if len(tail) <= 2 else head + tail
    lowered = run.casefold()
    if not run.isascii():
        lowered = "".join(c for c in unicodedata.normalize("NFD", lowered) if not unicodedata.combining(c))
        return (stem(lowered[:_LONGEST_TERM]),) if lowered else ()
    parts = [part.lower() for part in _PART.findall(run[: 4 * _LONGEST_TERM])]
    if parts == [lowered]:
        return () if lowered in STOP_WORDS else (stem(lowered[:_LONGEST_TERM]),)
    found = [stem(lowered) if lowered.isalpha() else lowered]
    if not lowered.isalnum():
        # src/app.ts is also found by app.ts, and each word of it whole.
        segments = lowered.replace("@", "/").replace(":", "/").split("/")
        words = "".join(c if c.isalnum() else " " for c in lowered).split()
        found += [stem(piece) if piece.isalpha() else piece for piece in segments + words if piece]
    found += [stem(part) for part in parts]
    return tuple(dict.fromkeys(term[:_LONGEST_TERM] for term in found if term not in STOP_WORDS))


def run_terms(run: str) -> tuple[str, ...] | list[str]:
    if not is_ideographic(run):
        return _word_terms(run)
    found = [character for character in run if character not in STOP_CHARACTERS]
    found += [pair for pair in map(str.__add__, run, run[1:]) if pair not in STOP_BIGRAMS]
    return found


def terms(text: str) -> list[str]:
    return [term for run in runs(text) for term in run_terms(run)]
