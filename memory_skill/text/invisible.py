"""Characters that no editor or diff shows but a model reads, and so can carry orders past a review."""

import re

from .patterns import lazy

_NEVER_SHOWN = "\u034f\u115f\u1160\u180e\u200b\u202a-\u202e\u2060-\u206f\u3164\ufeff\uffa0\U000e0000-\U000e007f"
_MODIFIERS = "\u200c-\u200f\ufe00-\ufe0f\U000e0100-\U000e01ef"
"""Joiners, direction marks and variation selectors, which emoji and some scripts need."""
_RUN = lazy(f"[{_NEVER_SHOWN}{_MODIFIERS}]+")
_NEEDED = lazy("[\ufe00-\ufe0f\U000e0100-\U000e01ef]?[\u200c-\u200f]?")
_FLAGS = {"".join(chr(0xE0000 + ord(letter)) for letter in f"{name}\x7f") for name in ("gbeng", "gbsct", "gbwls")}
_SHORTEST_MESSAGE = 4


def _kept(run: re.Match[str]) -> str:
    before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
    if run[0] in _FLAGS and before == "🏴":
        return run[0]
    modifies = not before.isascii() or after == "\u20e3"  # which makes a digit a keycap
    return run[0] if modifies and _NEEDED.fullmatch(run[0]) else ""


def visible(text: str) -> str:
    """The text without invisible characters. Those that an emoji or a script needs stay."""
    return text if text.isascii() else _RUN.sub(_kept, text)


def hides_text(line: str) -> bool:
    """Whether it has more invisible characters than pasting from a web page leaves."""
    return any(len(run[0]) >= _SHORTEST_MESSAGE and not _kept(run) for run in _RUN.finditer(line))
