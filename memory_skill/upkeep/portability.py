"""Whether an entry is advice that could hold in another project, rather than a fact about this one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from ..core.entry import Entry
from ..core.secrets import MASK
from ..language import lexicon
from ..language.patterns import lazy
from ..language.sameness import tokens

_PLACE = lazy(
    r"(?i)://|(?:^|[\s`(（])(?:~|\.{1,2})?/(?!dev/null|tmp\b)\w|\b[a-z]:\\"
    rf"|(?<![\w/])(?!{lexicon.source('NOT_A_PATH')})[a-z_.][\w.-]{{1,60}}/[\w./-]"
    r"|\w\.(?:com|org|net|io|dev|cn|internal|local|corp|lan|example|test)\b|\d+\.\d+\.\d+\.\d+|\blocalhost\b"
    r"|\w:\d{2,5}\b|\w@\w|\s#[a-z]+-\w|(?-i:\b[A-Z]{2,8}-\d{3,})"
    f"|{lexicon.source('PORT')}|{lexicon.source('THIS_PROJECT')}",
    re.ASCII,  # so that a word ends where Chinese begins
)
_LOCAL_SIGNS = (_PLACE, lexicon.pattern("NAMED_PART"), lexicon.pattern("NAMED_PARTY"))
_LESSON_TYPES = ("lesson", "correction", "preference", "convention", "strategy", "insight")
_ADVICE = lexicon.pattern("ADVICE", re.IGNORECASE)


def is_portable(entry: Entry, roots: Sequence[Path]) -> bool:
    text = entry.content
    lowered = text.casefold()
    words = set(tokens(lowered))
    names_a_project = any(
        root.name.casefold() in (words if root.name.isascii() else lowered)
        for root in roots
        if len(root.name.encode()) > 3
    )
    advises = entry.type in _LESSON_TYPES or bool(entry.meta.get("general")) or bool(_ADVICE.search(text))
    is_local = names_a_project or MASK in text or any(sign.search(text) for sign in _LOCAL_SIGNS)
    return advises and not is_local
