"""Text in the form that the languages' cues are matched against."""

import re
from typing import NamedTuple

from . import lexicon
from .patterns import lazy, simplified
from .prose import sentences
from .terms import is_ideographic, runs

QUOTATION = lazy(
    r"\"[^\"\n]{1,600}\"|“[^“”]{1,600}”|「[^「」]{1,600}」|『[^『』]{1,600}』"
    r"|(?<![A-Za-z0-9])['‘](?:[^'‘’\n]|(?<=[a-z])['’](?=[a-z])){1,200}['’](?![A-Za-z0-9])"
)
BULLET = lazy(r"(?:[-*+•]|\d{1,2}[.)]|#{1,6})\s+")
_CODE = lazy(r"`[^`\n]{1,200}`")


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
    """Words, counting a Chinese word as a little under two characters."""
    return sum(len(run) / 1.7 if is_ideographic(run) else 1 for run in runs(text))


def fold(text: str) -> str:
    """In lower case and Simplified characters, and as long as before."""
    # "İ" is the one letter that grows in lower case.
    return simplified(text).replace("’", "'").replace("İ", "i").lower()


def _blank(match: re.Match[str]) -> str:
    return match[0][0] + "x" * (len(match[0]) - 2) + match[0][-1]


def plain(text: str) -> str:
    """Folded, with quotations and code blanked: words that are only mentioned are no cue."""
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
    """It is a question, and not a polite order."""
    ends = ("?", "？", *lexicon.words("QUESTION_PARTICLES"))
    return sentence.plain.endswith(ends) and not sentence.has("POLITE_REQUEST")
