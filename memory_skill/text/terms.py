"""Text as search terms: stems, identifiers whole and split, Chinese characters and bigrams, and their synonyms."""

import marshal
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain

import Stemmer

from . import lexicon
from .patterns import is_traditional, lazy, opencc_table, simplified

# Written as "not anything else", and kept apart, because a wide range is slow to compile.
_IDEOGRAPHS = lazy(r"([^\W\x00-\u303f]+)")
_RUN = lazy(r"[^\W_]+(?:[-_./@:'+]{1,2}[^\W_]+){0,12}(?:\+\+|#)?")
_PART = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_LONGEST_TERM = 80

STOP_WORDS = frozenset(lexicon.words("STOP_WORDS"))
STOP_CHARACTERS = frozenset(lexicon.characters("STOP_CHARACTERS"))
_IRREGULAR = {
    form: base
    for text in lexicon.by_language("IRREGULAR_FORMS").values()
    for base, *forms in map(str.split, text.split(";"))
    for form in forms
}


@lru_cache(maxsize=256)
def fold(text: str) -> str:
    """The text with plain forms for full-width ones and curly apostrophes, and in Simplified characters."""
    return text if text.isascii() else simplified(unicodedata.normalize("NFKC", text).replace("’", "'"))


is_ideographic: Callable[[str], bool] = "\u3040".__le__
"""Whether a term starts with a Chinese, Japanese or Korean character. It is asked of every word, so it runs in C."""


def stem_all(words: list[str]) -> list[str]:
    # A stemmer keeps state, so threads cannot share one.
    return list(Stemmer.Stemmer("english", 0).stemWords([_IRREGULAR.get(word, word) for word in words]))


def stems(name: str) -> frozenset[str]:
    """One of the lexicon's word lists, as terms."""
    return frozenset(stem_all(list(lexicon.words(name))))


FRAMING = stems("FRAMING_WORDS")


@cache
def _common() -> frozenset[str]:
    return stems("COMMON_WORDS")


@lru_cache(maxsize=65536)
def worth(term: str) -> float:
    """How much sharing this term says, before its rarity is considered."""
    if len(term) == 1 or term in FRAMING or (term.isdigit() and len(term) < 3):
        return 0.0
    if is_ideographic(term):
        return 0.15 if term in _common() or not STOP_CHARACTERS.isdisjoint(term) else 0.7
    return 0.25 if term in _common() else 1.0


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    return stem_all([word])[0]


def _spaced(text: str) -> str:
    return text if text.isascii() else " ".join(_IDEOGRAPHS.split(fold(text)))


def runs(text: str) -> list[str]:
    """Words, identifiers and unbroken stretches of Chinese."""
    return _RUN.findall(_spaced(text))


def for_each_run(read: Callable[[str], Iterable[str]]) -> Callable[[str], list[str]]:
    """A function that joins what `read` makes of a text's runs. Words recur, so it keeps the answer for each."""

    @lru_cache(maxsize=65536)
    def of_word(word: str) -> tuple[str, ...]:
        return tuple(chain.from_iterable(map(read, _RUN.findall(word))))

    return lambda text: list(chain.from_iterable(map(of_word, _spaced(text).split())))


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


@lru_cache(maxsize=65536)
def run_terms(run: str) -> tuple[str, ...]:
    if not is_ideographic(run):
        return _word_terms(run)
    found = [character for character in run if character not in STOP_CHARACTERS]
    found += [pair for pair in map(str.__add__, run, run[1:]) if pair not in STOP_WORDS]
    return tuple(found)


terms = for_each_run(run_terms)


@cache
def generic_terms() -> frozenset[str]:
    return stems("GENERIC_WORDS")


def key_terms(text: str) -> frozenset[str]:
    """The terms that name a text's subject."""
    found = terms(text if text.isascii() else lexicon.pattern("FUNCTION_WORDS").sub(" ", text))
    return frozenset(term for term in found if not (len(term) == 1 and is_ideographic(term))) - generic_terms()


@cache
def filler_terms() -> frozenset[str]:
    """Terms that mark a request or advice, and say nothing of its subject."""
    return FRAMING | key_terms(" ".join(lexicon.words("ADVICE_WORDS")))


class Subjects:
    """Tells whether a text has most of the key terms of any of some statements."""

    def __init__(self, statements: Iterable[str]) -> None:
        self._subjects = list(filter(None, map(key_terms, statements)))

    def found_in(self, text: str) -> bool:
        words = key_terms(text)
        return any(3 * len(subject & words) >= 2 * len(subject) for subject in self._subjects)


@cache
def _regional_words() -> list[tuple[str, str]]:
    return sorted(zip(*map(str.split, opencc_table("words")), strict=True), key=lambda pair: -len(pair[0]))


def mainland_words(text: str) -> dict[str, str]:
    """Taiwan's words in a Traditional text, folded, each with the mainland's: 资料库 is 数据库."""
    found, rest = {}, simplified(text) if is_traditional(text) else ""
    for own, other in _regional_words() if rest else ():
        if own in rest:
            found[own], rest = other, rest.replace(own, " ")
    return found


def search_terms(text: str) -> list[str]:
    """The text's terms and those of its words' mainland forms, so that either region's wording finds the other's."""
    return terms(text if text.isascii() else " ".join([text, *mainland_words(text).values()]))


MARK = "@"
"""Starts the term that stands for a concept in the index."""
_Table = dict[str, list[tuple[str, str, bool]]]
"""First term of a word or phrase: (the last term of a phrase, concept, whether it names the concept)."""
_TABLE: _Table = {}


def adopt(saved: bytes) -> None:
    """Take the thesaurus table that an index has saved. Making it anew would take a tenth of a hook's time."""
    if not _TABLE:
        _TABLE.update(marshal.loads(saved))


def table() -> _Table:
    if not _TABLE:
        _TABLE.update(_make_table())
    return _TABLE


def _make_table() -> _Table:
    made: _Table = {}
    for entry in ";".join(lexicon.by_language("THESAURUS").values()).split(";"):
        left, _, right = entry.partition(":")
        names, words = left.split(), left.split() + right.split()
        if len(words) < 2:  # one word alone links nothing
            continue
        firsts = stem_all([word.partition("_")[0] for word in words])
        for position, (word, first) in enumerate(zip(words, firsts, strict=True)):
            second = stem(word.partition("_")[2]) if "_" in word else ""
            if is_ideographic(word):
                first, second = word[:2], word[-2:]
            made.setdefault(first, []).append((second, MARK + names[0], position < len(names)))
    return made


@cache
def is_category(term: str) -> bool:
    """Whether the term is a concept that has members, such as `food`, and not only a set of synonyms."""
    return term[0] == MARK and any(row[1:] == (term, False) for rows in table().values() for row in rows)


def concepts_in(terms: set[str]) -> dict[str, bool]:
    """The concepts that these terms touch; True for those that they name outright."""
    known = table()
    found: dict[str, bool] = {}
    for term in terms & known.keys():
        for second, concept, is_name in known[term]:
            if not second or second in terms:
                found[concept] = found.get(concept, False) or is_name
    return found


def synonyms_merged(terms: set[str]) -> set[str]:
    """The terms, with every name of a concept replaced by the concept."""
    known = table()
    return {
        next((concept for second, concept, is_name in known.get(term, ()) if is_name and second in ("", term)), term)
        for term in terms
    }
