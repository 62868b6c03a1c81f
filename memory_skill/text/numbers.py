"""Numbers that are written in words, such as "four hundred" and 八成."""

import re
from functools import cache

from . import lexicon

_DIGITS = r"\d{1,12}(?:\.\d{1,6})?"
_TEN = 10


def _either(*tables: str) -> str:
    words = (word for name in tables for word in lexicon.table(name))
    return "(?:{})".format("|".join(rf"(?<![a-z]){word}(?![a-z])" if word.isascii() else word for word in words))


@cache
def _word() -> str:
    return _either("NUMERALS", "MULTIPLIERS")


@cache
def _run() -> re.Pattern[str]:
    """Number words in a row, perhaps after digits, as in 3万."""
    joint = rf"(?:(?<=[a-z])(?:[ -]|{lexicon.source('NUMBER_JOINT')}))?"
    digits = rf"{_DIGITS} ?(?={_either('MULTIPLIERS')})"
    return re.compile(rf"(?i)(?:{digits})?{_word()}(?:{joint}{_word()}){{0,12}}")


def _words_in(run: str) -> list[str]:
    return re.findall(f"{_DIGITS}|{_word()}", run.lower())


@cache
def small_numbers() -> dict[str, int]:
    """The words for zero to ten, and those such as "a few"."""
    return {word: n for word, n in lexicon.table("NUMERALS").items() if n <= _TEN} | lexicon.table("VAGUE_NUMBERS")


def value_of(run: str) -> int:
    """The value of one number. A multiplier applies to the smaller parts before it."""
    numerals, multipliers = lexicon.table("NUMERALS"), lexicon.table("MULTIPLIERS")
    parts, before = list[float](), ""
    for word in (words := _words_in(run)):
        if times := multipliers.get(word):
            smaller = sum(part for part in parts if part < times)
            parts = [*(part for part in parts if part >= times), (smaller or 1) * times]
        else:
            if parts and before not in multipliers and parts[-1] < 2 * _TEN:
                parts.pop()  # it ends another word, as in 统一三十秒
            is_cut_short = before in multipliers and not before.isascii() and words[-2:] == [before, word]  # 两千五
            parts.append(float(numerals.get(word, word)) * (multipliers[before] // _TEN if is_cut_short else 1))
        before = word
    return round(sum(parts))


def values_in(text: str) -> set[str]:
    """In digits, all that the number words of a text in lower case may stand for."""
    shares = (value for word, values in lexicon.table("SHARES").items() if word in text for value in values.split())
    return {*shares, *(str(value_of(run)) for run in _run().findall(text))}


def in_digits(text: str) -> str:
    """The text with digits for its numbers above ten. What may be an idiom stays, such as 千万 and 七八个."""

    def written(match: re.Match[str]) -> str:
        words, value = _words_in(match[0]), value_of(match[0])
        values = list(map(value_of, words))
        is_plain = (words[0][0].isdigit() or values[0] < 100) and max(values) >= _TEN
        return str(value) if is_plain and value > _TEN else match[0]

    return _run().sub(written, text)
