"""Small facts about running text: its language, its sentences and a short form of it."""

from __future__ import annotations

from .patterns import lazy

_LATIN_WORD = lazy(r"[A-Za-z]{2,}")
_CODE = lazy(r"`[^`\n]{1,200}`")
_SENTENCE_END = lazy(r"(?<=[。！？])(?![”’」）)])|(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<!etc\.) +|\n")
_WRAPPER = lazy(r"(?i)<(?=/?\s{0,8}memory-skill)")


def language(text: str) -> str:
    """`zh` or `en`. Chinese notes are full of Latin identifiers, so a modest share of characters decides."""
    sample = text[:20_000]
    if sample.isascii():
        return "en"
    han = sum("\u3400" <= character <= "\u9fff" for character in sample)
    return "zh" if han > 0.6 * len(_LATIN_WORD.findall(_CODE.sub("", sample))) else "en"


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


def quoted(text: str) -> str:
    """Remembered text that cannot close, or open, the block that holds it."""
    return _WRAPPER.sub("&lt;", text) if "<" in text else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun[:-1] + 'ies' if noun.endswith('ry') else noun + 's'}"
