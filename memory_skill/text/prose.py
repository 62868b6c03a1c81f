"""Small facts about running text: its language, its sentences and a short form of it."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from . import lexicon
from .patterns import is_traditional, lazy, simplified

_LATIN_WORD = lazy(r"[A-Za-z]{2,}")
_WORD = lazy(r"[a-z0-9']+|[^\x00-\x7f]+")
_CODE = lazy(r"`[^`\n]{1,200}`")
_NO_ABBREVIATION = "".join(f"(?<!{re.escape(word)})" for word in lexicon.words("ABBREVIATIONS"))
_SENTENCE_END = lazy(rf"(?<=[。！？])(?![”’」）)])|(?<=[.!?]){_NO_ABBREVIATION} +|\n")


def language(text: str) -> str:
    """A language's code. One with a script of its own is known by that, the others by their stop words."""
    sample = text[:20_000]
    if len(lexicon.codes_for(sample)) == 1:
        return lexicon.DEFAULT
    words = _LATIN_WORD.findall(_CODE.sub("", sample))
    for code, (first, last) in lexicon.by_language("SCRIPT").items():
        # Notes in any script are full of Latin identifiers, so a modest share of characters decides.
        if sum(first <= character <= last for character in sample) > 0.6 * len(words):
            return code
    used, stop_words = set(map(str.lower, words)), lexicon.by_language("STOP_WORDS")
    return max(lexicon.LATIN_CODES, key=lambda code: len(used.intersection(stop_words.get(code, "").split())))


def main_language(texts: Iterable[str]) -> str:
    """The language of most of the texts. English loses a tie."""
    found = list(map(language, texts)) or [lexicon.DEFAULT]
    return max(lexicon.CODES, key=lambda code: (found.count(code), code != lexicon.DEFAULT))


@lru_cache(maxsize=64)
def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(simplified(text).lower().replace('’', chr(39))))} "


@cache
def _cues(name: str, key: str) -> list[str]:
    words = [word.replace("_", " ") for word in lexicon.words_of(name, key)]
    return [f" {word} " if word.isascii() else word for word in words]


def has_cue(text: str, name: str, key: str) -> bool:
    """Whether it holds a word of one list in a table of the lexicon. A pattern of them would be slow to compile."""
    return any(map(_spaced(text).__contains__, _cues(name, key)))


def spelt_like(title: str, text: str) -> str:
    """One of the product's headings, in Traditional characters if the text is written in them."""
    return lexicon.traditional(title) if is_traditional(text[:20_000]) else title


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters that ends in an ellipsis if anything is missing."""
    line = " ".join(text[: limit * 8].split())
    if len(line) <= limit and len(text) <= limit * 8:
        return line
    cut = line[: max(limit - 1, 0)]
    # A number or name cut in half would read as another one.
    space = cut.rfind(" ")
    if space > limit * 0.6 and line[len(cut) : len(cut) + 1].strip() and cut[-1].isascii():
        cut = cut[:space]
    return cut.rstrip(" ,，、;；:：") + "…"
