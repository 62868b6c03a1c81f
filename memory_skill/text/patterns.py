"""How wording is matched: in Simplified characters, by regular expressions that are compiled on first use."""

from __future__ import annotations

import os
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

# Pieces that the languages' patterns share.
MASK = "[REDACTED]"
"""What stands in place of a secret."""
YEAR = r"(?:19|20)\d\d"
CLAUSE_START = r"(?:^|[.;:!,—] |[。；：，！]|\*\*)"
IDENTIFIER = r"`?[A-Za-z][A-Za-z0-9]{0,30}(?:[_.-][A-Za-z0-9]{1,30}){1,5}`?"


def opencc_table(name: str) -> list[str]:
    """The two lines of a conversion table: what is replaced, and what replaces it."""
    with open(os.path.join(os.path.dirname(__file__), "opencc", f"{name}.txt"), encoding="utf-8") as file:
        return file.read().splitlines()[1:]


@cache
def _characters() -> dict[int, int]:
    traditional, simple = opencc_table("characters")
    return str.maketrans(traditional, simple)


@cache
def _traditional() -> frozenset[str]:
    return frozenset(opencc_table("characters")[0])


@lru_cache(maxsize=256)
def simplified(text: str) -> str:
    """The text in Simplified characters, each in its old position. It is for comparing, never for storing."""
    return text if text.isascii() or _traditional().isdisjoint(text) else text.translate(_characters())


def is_traditional(text: str) -> bool:
    """Whether the text is in Traditional characters, of which about a third have a Simplified form."""
    if (plain := simplified(text)) == text:
        return False
    return sum(map(str.__ne__, text, plain)) > sum(character >= "\u4e00" for character in text) / 8


if TYPE_CHECKING:

    def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]: ...

else:

    class lazy:
        """A pattern that is compiled on first use. Compiling all of them would double a hook's start-up time.

        One with Chinese words reads the text in Simplified characters, and answers in them. To keep what the user
        wrote, cut it from the text by the match's positions.
        """

        def __init__(self, pattern: str, flags: int = 0) -> None:
            self._source = (pattern, flags)

        def __getattr__(self, name: str) -> object:
            method = plain = getattr(re.compile(*self._source), name)
            if callable(plain) and any("\u4e00" <= character < "\u9fff" for character in set(self._source[0])):
                method = (
                    (lambda new, text, count=0: plain(new, simplified(text), count))
                    if name.startswith("sub")
                    else (lambda text, *bounds: plain(simplified(text), *bounds))
                )
            setattr(self, name, method)
            return method
