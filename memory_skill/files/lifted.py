"""The list of what was copied out of the logs. It is in git, so any clone can tell that a copy was deleted."""

import re
from collections.abc import Iterable

FILE = "lifted.md"
_LINE = re.compile(r"(?m)^<!-- lifted ([\w-]{3,40}) -->")


def ids_in(text: str) -> set[str]:
    return set(_LINE.findall(text))


def as_lines(ids: Iterable[str]) -> list[str]:
    return [f"<!-- lifted {entry_id} -->" for entry_id in sorted(ids)]
