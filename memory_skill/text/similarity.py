"""How alike two texts are, word by word and letter by letter. Likeness only nominates a pair; it decides nothing."""

from collections.abc import Mapping, Sequence
from typing import TypeVar
from zlib import crc32

from . import lexicon
from .terms import STOP_WORDS, fold, for_each_run, generic_terms, is_ideographic, stem

T = TypeVar("T")

_LONGEST = 1000
_KEY_WORDS = 4
_CHARACTER = 0.5
"""What a Chinese character counts for, beside the 1 of a word."""


@for_each_run
def _words_in(run: str) -> list[str]:
    if run in STOP_WORDS and not is_ideographic(run):
        return []
    words = list(run) if is_ideographic(run) else [stem(run) if run.isalpha() else run]
    return [word for word in words if word not in generic_terms()]


def words_of(text: str) -> list[str]:
    """The stems, identifiers and Chinese characters by which a text is compared. A long text has none."""
    if len(text) > _LONGEST:
        return []
    plain = text.casefold() if text.isascii() else lexicon.pattern("FUNCTION_WORDS").sub("", text.casefold())
    return _words_in(plain)


def keys_of(words: list[str]) -> set[int]:
    """Hashes of a few words from the two ends. Two texts that differ in one short stretch have one in common."""
    count = len(words)
    sizes = range(min((count + 1) // 2, _KEY_WORDS), min(count, _KEY_WORDS) + 1) if count > 1 else ()
    return {
        crc32(" ".join(words[:first] + words[count - size + first :]).encode("utf-8", "replace"))
        for size in sizes
        for first in range(size + 1)
    }


def _size(words: set[str]) -> float:
    if "".join(words).isascii():
        return len(words)
    return len(words) - (1 - _CHARACTER) * sum(map(is_ideographic, words))


def are_alike(first: set[str], second: set[str]) -> bool:
    """Whether two sets of words differ by at most one word, or by two in five, or by a fifth."""
    shared, differing = _size(first & second), max(_size(first - second), _size(second - first))
    if differing <= 1.5:
        return shared >= max(differing, 1)
    return shared >= (3 if differing <= 2 else 4 * differing)


def each_after(ahead: Mapping[T, Sequence[T]]) -> list[T]:
    """The keys in their order, except that each comes after the other keys that it names."""
    ordered: list[T] = []
    seen: set[T] = set()
    for key in ahead:
        path = [] if key in seen else [key]
        while path:
            seen.add(path[-1])
            missing = [other for other in ahead[path[-1]] if other in ahead and other not in seen]
            if missing:
                path.append(missing[0])
            else:
                ordered.append(path.pop())
    return ordered


def spelling(first: str, second: str) -> float:
    """How alike two texts are letter by letter, from 0 to 1, whatever the order of their words."""
    from rapidfuzz import fuzz  # too slow to load in a hook

    return fuzz.token_sort_ratio(fold(first).casefold(), fold(second).casefold()) / 100
