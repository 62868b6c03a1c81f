"""Running text: its language, its sentences, a short form of it, and the cues in it."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from . import lexicon
from .patterns import is_traditional, lazy, simplified
from .terms import is_ideographic, runs

_LATIN_WORD = lazy(r"[A-Za-z]{2,}")
_WORD = lazy(r"[a-z0-9']+|[^\x00-\x7f]+")
_CODE = lazy(r"`[^`\n]{1,200}`")
_NO_ABBREVIATION = "".join(f"(?<!{re.escape(word)})" for word in lexicon.words("ABBREVIATIONS"))
_SENTENCE_END = lazy(rf"(?<=[。！？])(?![”’」）)])|(?<=[.!?]){_NO_ABBREVIATION} +|\n")


def language(text: str) -> str:
    """The code of the text's language, which is told by its script or else by its stop words."""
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
def _cues(name: str, key: str, is_ascii: bool) -> tuple[frozenset[str], list[str]]:
    """A list's plain words, and its other cues that a text of this kind can hold, to look for as substrings."""
    cues = [word.replace("_", " ") for word in lexicon.words_of(name, key)]
    words = frozenset(cue for cue in cues if cue.isascii() and " " not in cue)
    others = [f" {cue} " if cue.isascii() else cue for cue in cues if cue not in words]
    return words, [cue for cue in others if cue.isascii() or not is_ascii]


def has_cue(text: str, name: str, key: str) -> bool:
    """Whether the text has a word of one list in a table of the lexicon. A pattern would be slow to compile."""
    spaced = _spaced(text)
    words, others = _cues(name, key, spaced.isascii())
    return not words.isdisjoint(spaced.split(" ")) or any(map(spaced.__contains__, others))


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


INTRODUCES = lazy(r":(?:\s|$)|：")
"""A colon, after which a user's message may go on with somebody else's text."""
QUOTATION = lazy(
    r"\"[^\"\n]{1,600}\"|“[^“”]{1,600}”|「[^「」]{1,600}」|『[^『』]{1,600}』"
    r"|(?<![A-Za-z0-9])['‘](?:[^'‘’\n]|(?<=[a-z])['’](?=[a-z])){1,200}['’](?![A-Za-z0-9])"
)
BULLET = lazy(r"(?:[-*+•]|\d{1,2}[.)]|#{1,6})\s+")


class Sentence(NamedTuple):
    text: str
    plain: str  # as `plain` gives it, so a position in one is a position in the other
    listed: bool = False

    def has(self, cue: str) -> bool:
        return bool(self.find(cue))

    def find(self, cue: str) -> re.Match[str] | None:
        return lexicon.pattern(cue).search(self.plain)

    def after(self, position: int) -> "Sentence":
        return Sentence(self.text[position:], self.plain[position:], self.listed)


def size(text: str) -> float:
    """The number of words, counting a Chinese word as a little under two characters."""
    return sum(len(run) / 1.7 if is_ideographic(run) else 1 for run in runs(text))


def fold(text: str) -> str:
    """The text in lower case and Simplified characters, with its length unchanged."""
    # "İ" is the one letter that grows in lower case.
    return simplified(text).replace("’", "'").replace("İ", "i").lower()


def _blank(match: re.Match[str]) -> str:
    return match[0][0] + "x" * (len(match[0]) - 2) + match[0][-1]


def plain(text: str) -> str:
    """The folded text with quotations and code blanked, since words that are only mentioned are no cue."""
    return fold(QUOTATION.sub(_blank, _CODE.sub(_blank, text)))


def whole(text: str) -> Sentence:
    return Sentence(text, plain(text))


def split(text: str) -> list[Sentence]:
    """The sentences, without list marks. None ends inside a quotation."""
    found, position, blanked = [], 0, plain(text)
    for line in blanked.split("\n"):
        bullet = BULLET.match(line := line.strip())
        position = blanked.find(line, position) + (skip := bullet.end() if bullet else 0)
        for part in sentences(line[skip:]):
            start = blanked.find(part, position)
            position = start + len(part)
            found.append(Sentence(text[start:position], part, bool(bullet)))
    return found


def join(parts: list[Sentence]) -> str:
    return "".join(part.text + ("" if part.text[-1] in "。！？；" else " ") for part in parts).strip()


def asks(sentence: Sentence) -> bool:
    """Whether the sentence is a question, and not a polite order."""
    ends = ("?", "？", *lexicon.words("QUESTION_PARTICLES"))
    return sentence.plain.endswith(ends) and not sentence.has("POLITE_REQUEST")


_LONGEST = 120


def says_only(text: str, *kinds: str) -> bool:
    """Whether the text has only fillers and words of these lists in RESUME, with at least one from the first."""
    if len(text) > _LONGEST or not has_cue(text, "RESUME", kinds[0]):
        return False
    rest = f" {'  '.join(''.join(c if c.isalnum() else ' ' for c in simplified(text).lower()).split())} "
    words = [word for kind in (*kinds, "filler") for word in lexicon.words_of("RESUME", kind)]
    for word in sorted(words, key=len, reverse=True):
        rest = rest.replace(f" {word.replace('_', '  ')} " if word.isascii() else word, "  ")
    return not rest.strip()


def may_opt_out(text: str) -> bool:
    """Whether the text has the words that every opt-out has. This spares other prompts the slow patterns."""
    folded = fold(text)
    return all(any(word in folded for word in lexicon.words(name)) for name in ("OPT_OUT_WORDS", "OPT_OUT_REFUSALS"))
