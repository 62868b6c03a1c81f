"""Today's calls to the chat model, over all projects, and the cap on them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..core.errors import ModelError
from ..files.state import State
from ..messages import tr
from ..results import ModelUse
from .delays import Postponed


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
