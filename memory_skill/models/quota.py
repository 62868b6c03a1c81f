"""How much of a model may be used: the day's calls and their cap, and pauses such as a usage limit."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from ..core.errors import ModelError
from ..files.state import State
from ..messages import tr
from ..results import ModelUse
from ..text import lexicon


def usage_on(day: str) -> ModelUse:
    known = State().get("model-use") or {}
    return ModelUse(**known) if known.get("day") == day else ModelUse(day=day, calls=0, failures=0, last_failure="")


@contextmanager
def _changing(day: str) -> Iterator[ModelUse]:
    with State().writing(durable=False):
        usage = usage_on(day)
        yield usage
        State().put("model-use", {"": usage})


@contextmanager
def counted_call(day: str, cap: int | None) -> Iterator[None]:
    with _changing(day) as usage:
        if cap is not None and usage.calls >= cap:
            raise Postponed(
                tr("today's {} calls to the host's model are used up. model_calls_per_day sets the cap", cap)
            )
        usage.calls += 1
    try:
        yield
    except ModelError as error:
        with suppress(OSError), _changing(day) as usage:
            usage.failures, usage.last_failure = usage.failures + 1, str(error)
        raise


LONGEST_PAUSE = 24 * 3600
_LIMIT = lexicon.pattern("USAGE_LIMIT", re.IGNORECASE | re.ASCII)


class Postponed(ModelError):
    """The model cannot be asked now, but can later. What was to be judged waits for it."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds
        """How long the server asked us to stay away, or 0."""


class TimedOut(Postponed):
    """A client gave no answer in time. It may be waiting at a usage limit, or have too much to do."""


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
    """Pause the model or tier with this name, for every process."""
    State().note("model-pause", {name: time.time() + min(seconds, LONGEST_PAUSE)})


def seconds_paused(name: str) -> float:
    left = (State().get("model-pause", name) or 0) - time.time()
    return left if 0 < left <= LONGEST_PAUSE else 0  # a longer one comes from a clock that was set back
