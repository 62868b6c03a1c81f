"""Failures that pass with time, such as a usage limit, and the record of how long to stay away."""

import re
import time
from collections.abc import Mapping

from ..core.errors import ModelError
from ..files.state import State
from ..text import lexicon

LONGEST_PAUSE = 24 * 3600
_LIMIT = lexicon.pattern("USAGE_LIMIT", re.IGNORECASE | re.ASCII)


class Postponed(ModelError):
    """The model cannot be asked now, but can later. What was to be judged waits for it."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds
        """How long the server asked us to stay away, or 0."""


def reports_a_limit(error_message: str) -> bool:
    return bool(_LIMIT.search(error_message))


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a Retry-After header asks for, as a number or a date. 0 if there is none."""
    from email.utils import parsedate_to_datetime

    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", value):
        return float(value)
    try:
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return 0


def pause(name: str, seconds: float) -> None:
    """Have every process leave what `name` stands for alone for this long."""
    State().note("model-pause", {name: time.time() + min(seconds, LONGEST_PAUSE)})


def seconds_paused(name: str) -> float:
    left = (State().get("model-pause", name) or 0) - time.time()
    return left if 0 < left <= LONGEST_PAUSE else 0  # a longer one comes from a clock that was set back
