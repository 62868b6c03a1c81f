"""Why a guard could never hold a call."""

import re
from collections.abc import Iterator, Mapping

from ..core.calls import plain_path
from ..core.vocabulary import UNTRUSTED_ORIGINS
from ..messages import tr
from ..text.patterns import MASK
from .ban import OPERATORS, Ban, parts_of

_EXPRESSION = r"\.[*+]\S|^\^|\$$|\\[sdwb][*+]|\(\S+\|\S+\)"
_SHOUTED = r"[A-Z]{3,} "
"""As SQL is. No program is named so."""
_SHORTEST_TEXT = 3


def _faults(ban: Ban) -> Iterator[str]:
    if not (ban.commands or ban.paths or ban.texts):
        yield tr("it names nothing. Give --commands, --paths or --contains")
    for command in ban.commands:
        programs = [part.program for part in parts_of(command)]
        if re.search(_EXPRESSION, command):
            yield tr("{!r} is a regular expression. Write the command as it is typed; `*` stands for any text", command)
        elif (
            not programs
            or not all(name.isascii() and name[:1] != "-" for name in programs)
            or re.match(_SHOUTED, command)
        ):
            yield tr("{!r} does not start with a program. Name one, or give the text to --contains", command)
    for path in ban.paths:
        if not plain_path(path) or "://" in path:
            yield tr("{!r} is no file, folder or glob. Give one, or give the text to --contains", path)
    for text in ban.texts:
        if MASK in text:
            yield tr("its text looks like a secret, and is never stored. Give only the start of it")
        elif text not in OPERATORS and len(text.encode()) < _SHORTEST_TEXT:
            yield tr("{!r} is so short that most calls have it. Give more of the text", text)


def fault_in(meta: Mapping[str, str], today: str) -> str:
    """What is wrong with an entry's guard, as a sentence with the next step. Empty if nothing is."""
    if not meta.get("guard"):
        return tr("Only a guard looks for a text. Add --guard once, or leave out --contains.") * bool(
            meta.get("contains")
        )
    if meta.get("origin") in UNTRUSTED_ORIGINS or meta.get("draft"):
        reason = tr("a draft or an untrusted entry holds nothing. Accept it in `review` first")
    elif "" < meta.get("expires", "") < today:
        reason = tr("it has expired. Give a later --expires")
    else:
        reason = next(_faults(Ban(meta)), "")
    return reason and tr("This guard cannot work, because {}.", reason)
